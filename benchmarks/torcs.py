"""TORCS (Debian's `torcs`) races eight `bt` drivers for ten laps of g-track-1, without graphics."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from report import UnavailableError
from timing import least_cost

DRIVER = """<section name="{place}">
  <attnum name="idx" val="{index}"/><attstr name="module" val="bt"/>
</section>"""
TORCS_RACE = f"""<?xml version="1.0" encoding="UTF-8"?>
<params name="Quick Race">
<section name="Header"><attstr name="name" val="Quick Race"/></section>
<section name="Tracks"><section name="1">
  <attstr name="name" val="g-track-1"/><attstr name="category" val="road"/>
</section></section>
<section name="Races"><section name="1"><attstr name="name" val="Quick Race"/></section></section>
<section name="Quick Race">
  <attstr name="type" val="race"/><attstr name="starting order" val="drivers list"/>
  <attnum name="laps" val="10"/>
  <section name="Starting Grid">
    <attnum name="rows" val="2"/><attnum name="distance to start" val="25"/>
    <attnum name="distance between columns" val="20"/>
    <attnum name="offset within a column" val="10"/><attnum name="initial height" val="0.2"/>
  </section>
</section>
<section name="Drivers">{"".join(DRIVER.format(place=n + 1, index=n) for n in range(8))}</section>
</params>"""


@cache
def torcs_race():
    """Simulated seconds, to the last car's finish, and CPU seconds."""
    torcs = shutil.which("torcs", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if torcs is None:
        raise UnavailableError("needs TORCS: apt-get install torcs")
    with tempfile.TemporaryDirectory() as home:
        race = Path(home, "race.xml")
        race.write_text(TORCS_RACE)
        seconds = least_cost([torcs, "-r", race], runs=5, HOME=home).cpu
        results = next(Path(home, ".torcs/results").glob("*/*.xml"))
        times = ElementTree.parse(results).findall(".//attnum[@name='time']")
    return max(float(each.get("val")) for each in times), seconds
