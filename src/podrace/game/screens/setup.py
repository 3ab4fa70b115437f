"""The choices before a race."""

from podrace.game.screens.garage import GaragePage, car_choice, name_item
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
        players = range(len(self.given.seats))
        names = (name_item(self, player, len(players) > 1) for player in players)
        return [*map(self.car_item, players), *names]

    def track_items(self) -> list[Item]:
        catalogue, loaded = self.catalogue, self.catalogue.loaded
        track = track_choice(catalogue, "Select it for the whole list.")
        track.accept = lambda: self.open(self.show_tracks(TracksPage))
        own_laps = loaded.track.laps if loaded else USUAL_LAPS
        return [
            track,
            direction_choice(catalogue),
            choice(
                "Laps",
                range(1, MOST_LAPS + 1),
                catalogue.choices.laps or own_laps,
                lambda laps: catalogue.choose(laps=None if laps == own_laps else laps),
            ),
        ]

    def rival_items(self) -> list[Item]:
        catalogue, loaded, players = self.catalogue, self.catalogue.loaded, len(self.given.seats)
        if loaded and not catalogue.refusal and not self.plan.has_paths(loaded.track):
            help = "This track has no race paths for computer cars to follow."
            return [Item(name, "None", help=help, dimmed=True) for name in ("Rivals", "Difficulty")]
        return [
            choice(
                "Rivals",
                range(self.fewest_rivals, MOST_CARS - players + 1),
                max(catalogue.choices.cars - players, self.fewest_rivals),
                lambda rivals: catalogue.choose(cars=rivals + players),
                help="How many computer cars race.",
            ),
            *self.difficulty_items(),
        ]

    def difficulty_items(self) -> list[Item]:
        catalogue, now = self.catalogue, self.plan.damage
        offered = DAMAGE_OFFERED[catalogue.choices.difficulty]
        help = _DAMAGE_MEANINGS[now] + " Easier races offer more choice." * (
            len(offered) < len(Damage)
        )
        return [
            chooser(catalogue, "Difficulty", "difficulty", list(Difficulty), str.title),
            choice(
                "Damage", offered, now, lambda new: catalogue.choose(damage=new), str.title, help
            ),
        ]

    def car_item(self, player: int) -> Item:
        shared, loaded = len(self.given.seats) > 1, self.catalogue.loaded
        label = f"Player {player + 1}'s car" if shared else "Car"
        if loaded is None:
            return Item(label, "...", dimmed=True)
        item = car_choice(self.ui, player, loaded.garage, label)
        note = label if shared else self.name
        item.accept = lambda: self.open(GaragePage(self.ui, player, loaded, note).show())
        item.help = "Select it to see the car and change its five settings."
        return item


class EliminationPage(SetupPage):
    """It has a lap for each rival, and cannot do without them."""

    fewest_rivals = 1

    def can_start(self) -> bool:
        loaded = self.catalogue.loaded
        return super().can_start() and (loaded is None or self.plan.has_paths(loaded.track))

    def track_items(self) -> list[Item]:
        return super().track_items()[:-1]
