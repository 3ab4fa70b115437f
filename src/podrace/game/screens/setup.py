"""The choices before a race."""

from podrace.game.screens.garage import car_item, name_item
from podrace.game.screens.menu import Item, choice
from podrace.game.screens.screen import Flow
from podrace.game.screens.track_pages import (
    TrackCardPage,
    TracksPage,
    chooser,
    direction_choice,
    track_choice,
)
from podrace.game.session import RacePlan
from podrace.track.choices import (
    DAMAGE_OFFERED,
    MOST_CARS,
    MOST_LAPS,
    USUAL_LAPS,
    Damage,
    Difficulty,
)

_MORE_DAMAGE = " Easier races offer more choice."
_DAMAGE_MEANINGS = {
    Damage.OFF: "Nothing harms the car.",
    Damage.GLOBAL: "Every hit wears the whole car.",
    Damage.SECTOR: "Each of six parts takes its own hits.",
}


class SetupPage(TrackCardPage[RacePlan]):
    fewest_rivals = 0

    def show(self) -> Flow[RacePlan | None]:
        self.name = self.given.mode
        return super().show()

    def items(self) -> list[Item]:
        return [
            self.answer("Start", self.plan).only_if(self.can_start()),
            *self.track_items(),
            *self.rival_items(),
            *self.player_items(),
        ]

    def can_start(self) -> bool:
        return self.catalogue.refusal is None

    def player_items(self) -> list[Item]:
        players, shared = range(len(self.given.seats)), len(self.given.seats) > 1
        cars = (car_item(self, player, self.catalogue.loaded, shared) for player in players)
        return [*cars, *(name_item(self, player, shared) for player in players)]

    def track_items(self) -> list[Item]:
        catalogue, loaded = self.catalogue, self.catalogue.loaded
        track = track_choice(catalogue, "Select it for the whole list.")
        track.accept = lambda: self.open(self.show_tracks(TracksPage))
        own_laps = loaded.track.laps if loaded else USUAL_LAPS

        def set_laps(laps: int) -> None:
            catalogue.choose(laps=None if laps == own_laps else laps)

        laps = choice("Laps", range(1, MOST_LAPS + 1), catalogue.choices.laps or own_laps, set_laps)
        return [track, direction_choice(catalogue), laps]

    def rival_items(self) -> list[Item]:
        catalogue, loaded, players = self.catalogue, self.catalogue.loaded, len(self.given.seats)
        if loaded and not catalogue.refusal and not self.plan.has_paths(loaded.track):
            help = "This track has no race paths for computer cars to follow."
            return [Item(name, "None", help=help, dimmed=True) for name in ("Rivals", "Difficulty")]
        counts = range(self.fewest_rivals, MOST_CARS - players + 1)
        now = max(catalogue.choices.cars - players, self.fewest_rivals)
        rivals = choice("Rivals", counts, now, lambda n: catalogue.choose(cars=n + players))
        rivals.help = "How many computer cars race."
        return [rivals, *self.difficulty_items()]

    def difficulty_items(self) -> list[Item]:
        catalogue, now = self.catalogue, self.plan.damage
        offered = DAMAGE_OFFERED[catalogue.choices.difficulty]
        damage = choice("Damage", offered, now, lambda d: catalogue.choose(damage=d), str.title)
        damage.help = _DAMAGE_MEANINGS[now] + _MORE_DAMAGE * (len(offered) < len(Damage))
        return [chooser(catalogue, "Difficulty", "difficulty", list(Difficulty), str.title), damage]


class EliminationPage(SetupPage):
    """It has a lap for each rival, and cannot do without them."""

    fewest_rivals = 1

    def can_start(self) -> bool:
        loaded = self.catalogue.loaded
        return super().can_start() and (loaded is None or self.plan.has_paths(loaded.track))

    def track_items(self) -> list[Item]:
        return super().track_items()[:-1]
