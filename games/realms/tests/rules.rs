//! The rules, one by one, and what they refuse.

use phalanx_core::*;
use realms::{Army, Census, Command, CountryId, Event, LocationId, Realms, Site};

fn setup(seats: u16, [locations, countries, pops]: [i64; 3]) -> Setup {
    Setup::new(5, seats).with_rule("locations", locations).with_rule("countries", countries).with_rule("pops", pops)
}

fn choosing(mut setup: Setup, choices: &[(usize, i64)]) -> Setup {
    choices.iter().for_each(|&(seat, country)| _ = setup.seats[seat].options.insert("country".into(), country));
    setup
}

struct Match(Engine<Realms>);

impl Match {
    fn start(setup: &Setup) -> Result<Self, Fault> {
        let mut engine = Engine::new();
        engine.start(setup).map(|()| Self(engine))
    }

    /// Three countries, all seated, so that nothing happens unless the test commands it.
    fn quiet() -> Self {
        Self::start(&setup(3, [30, 3, 900])).unwrap()
    }

    fn world(&self) -> &Realms {
        self.0.world().unwrap()
    }

    fn refusal(&mut self, seat: u16, command: Command) -> Option<String> {
        self.0.command(Seat(seat), &command.to_bytes()).unwrap().map(|refusal| refusal.0)
    }

    #[track_caller]
    fn order(&mut self, seat: u16, command: Command) {
        assert_eq!(self.refusal(seat, command), None);
    }

    #[track_caller]
    fn refuses(&mut self, seat: u16, command: Command, why: &str) {
        let refusal = self.refusal(seat, command);
        assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(why)), "{refusal:?}");
    }

    fn days(&mut self, days: u32) -> Vec<Event> {
        let events = (0..days).flat_map(|_| self.0.step().unwrap().events);
        events.map(|event| Event::from_bytes(&event).unwrap()).collect()
    }

    fn capital(&self, country: CountryId) -> LocationId {
        self.world().countries.capital[usize::from(country)]
    }

    fn levy(&mut self, seat: u16) -> u32 {
        u32::from_bytes(&self.0.query("levy", Seat(seat), &[]).unwrap()).unwrap()
    }

    fn raise(&mut self, seat: u16, soldiers: u32) -> Id<Army> {
        self.order(seat, Command::RaiseArmy { at: self.capital(seat), soldiers });
        self.days(1);
        *self.world().armies.ids().last().unwrap()
    }
}

#[test]
fn a_world_has_the_sizes_that_its_rules_ask_for() {
    for sizes in [[1, 1, 1], [2, 2, 2], [7, 7, 7], [7, 2, 5000], [1000, 30, 1001]] {
        let mut game = Match::start(&setup(1, sizes)).unwrap();
        let census = Census::from_bytes(&game.0.query("census", Seat(0), &[]).unwrap()).unwrap();
        assert_eq!([game.world().locations.len() as u64, census.countries, census.pops].map(|n| n as i64), sizes);
        game.days(400);
        assert!(game.world().census().people > census.people / 2);
    }
}

#[test]
fn a_bad_setup_says_what_is_wrong() {
    for (setup, why) in [
        (setup(1, [5, 6, 100]), "6 countries need a location each"),
        (setup(1, [5, 2, 4]), "5 locations need a pop each"),
        (setup(3, [5, 2, 100]), "3 seats need a country each"),
        (setup(1, [0, 1, 1]), "locations cannot be 0"),
        (choosing(setup(1, [5, 2, 100]), &[(0, 2)]), "no country 2"),
        (choosing(setup(1, [5, 2, 100]), &[(0, -1)]), "no country -1"),
        (choosing(setup(2, [5, 2, 100]), &[(0, 1), (1, 1)]), "two seats chose country 1"),
    ] {
        let error = Match::start(&setup).err().unwrap().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn a_seat_plays_its_choice_or_the_lowest_free_country() {
    let mut game = Match::start(&choosing(setup(4, [30, 6, 90]), &[(1, 5), (3, 0)])).unwrap();
    assert_eq!(*game.world().seats, [1, 5, 2, 0]);
    game.order(1, Command::SetTax { percent: 50 });
    assert_eq!(game.world().countries.tax[5], Fix32::ratio(1, 2));
}

#[test]
fn nearly_every_pop_changes_every_day() {
    let mut game = Match::quiet();
    game.days(29);
    let before = game.world().pops.wealth.to_vec();
    game.days(1);
    assert!(before.iter().zip(&game.world().pops.wealth).filter(|(then, now)| then == now).count() < 5);
}

#[test]
fn a_high_tax_fills_the_treasury_and_costs_people() {
    let [low, high] = [5, 50].map(|percent| {
        let mut game = Match::quiet();
        game.order(0, Command::SetTax { percent });
        game.days(360);
        game.world().countries.at(0)
    });
    assert!(high.treasury > low.treasury * 5);
    assert!(high.people < low.people);
    Match::quiet().refuses(0, Command::SetTax { percent: 51 }, "highest tax is 50%");
}

#[test]
fn splitting_merging_and_migrating_lose_nobody() {
    let mut game = Match::start(&setup(1, [100, 4, 10_000])).unwrap();
    let first = game.world().census();
    let mut yesterday = first.people;
    for _ in 0..200 {
        game.days(1);
        // A day's growth is under 1 in 10,000, and one lost pop would be about as much again.
        let today = game.world().census().people;
        assert!(today.abs_diff(yesterday) < yesterday / 20_000, "from {yesterday} to {today}");
        yesterday = today;
    }
    let Census { pops, counters, .. } = game.world().census();
    assert!(counters.splits > 0 && counters.merges > 0 && counters.migrations > 0);
    assert_eq!(pops, first.pops + counters.splits + counters.migrations - counters.merges);
}

#[test]
fn an_army_costs_manpower_and_money_and_is_checked() {
    let mut game = Match::quiet();
    let (at, levy, before) = (game.capital(0), game.levy(0), game.world().countries.at(0));
    game.refuses(0, Command::RaiseArmy { at, soldiers: levy + 1 }, &format!("allow {levy} soldiers"));
    game.refuses(0, Command::RaiseArmy { at, soldiers: 0 }, "needs soldiers");
    game.refuses(1, Command::RaiseArmy { at, soldiers: 1 }, "own land");
    (0..8).for_each(|_| game.order(0, Command::RaiseArmy { at, soldiers: 10 }));
    game.refuses(0, Command::RaiseArmy { at, soldiers: 1 }, "at most 8 armies");
    let after = game.world().countries.at(0);
    assert_eq!((before.manpower - after.manpower, before.treasury - after.treasury), (80, Fix64::int(40)));

    game.days(1);
    let army = game.world().armies.ids()[0];
    game.refuses(1, Command::March { army, to: 0 }, "not yours");
    game.refuses(0, Command::March { army, to: 30 }, "no location 30");
    game.order(0, Command::Disband { army });
    game.refuses(0, Command::Disband { army }, "no such army");
    game.days(1);
    assert_eq!((game.world().armies.len(), game.world().countries.armies[0]), (7, 7));
}

#[test]
fn land_is_conquered_only_in_war() {
    let mut game = Match::quiet();
    let (levy, to) = (game.levy(0), game.capital(1));
    let army = game.raise(0, levy);
    game.order(0, Command::March { army, to });
    assert_eq!(game.days(150), []);
    assert_eq!(game.world().armies.get(army).unwrap().at, to);
    game.refuses(0, Command::Disband { army }, "own land");
    game.order(0, Command::DeclareWar { on: 1 });
    assert_eq!(game.days(50), [Event::WarDeclared(0, 1), Event::Conquered(0, to)]);
    assert_eq!(game.world().locations.owner[to as usize], 0);
    assert_eq!(game.world().locations.owner[game.capital(1) as usize], 1);
}

#[test]
fn the_stronger_army_wins_a_battle() {
    let mut game = Match::quiet();
    let (strong, weak, to) = (game.raise(0, 600), game.raise(1, 200), game.capital(1));
    game.order(0, Command::March { army: strong, to });
    game.order(0, Command::DeclareWar { on: 1 });
    assert!(game.days(120).contains(&Event::ArmyDestroyed(1, to)));
    assert!((400..600).contains(&game.world().armies.get(strong).unwrap().soldiers));
    game.refuses(1, Command::March { army: weak, to: 0 }, "no such army");
}

#[test]
fn a_country_falls_with_its_last_location() {
    let mut game = Match::start(&setup(2, [2, 2, 200])).unwrap();
    let levy = game.levy(0);
    let army = game.raise(0, levy);
    game.order(0, Command::March { army, to: 1 });
    game.order(0, Command::DeclareWar { on: 1 });
    assert_eq!(game.days(70)[1..], [Event::Conquered(0, 1), Event::CountryFell(1), Event::WarEnded(0, 1)]);
    game.refuses(1, Command::SetTax { percent: 1 }, "holds no land");
    game.refuses(0, Command::DeclareWar { on: 1 }, "no other living country");
    game.order(0, Command::SetTax { percent: 50 });
    assert!(game.days(40 * 365).contains(&Event::Revolted(1, 1)));
    game.order(1, Command::SetTax { percent: 1 });
}

#[test]
fn peace_takes_both_sides_and_starts_a_truce() {
    let mut game = Match::quiet();
    game.refuses(0, Command::DeclareWar { on: 0 }, "no other living country");
    game.refuses(0, Command::MakePeace { with: 1 }, "not at war");
    game.order(0, Command::DeclareWar { on: 1 });
    game.refuses(1, Command::DeclareWar { on: 0 }, "already");
    game.order(0, Command::MakePeace { with: 1 });
    game.refuses(0, Command::MakePeace { with: 1 }, "already");
    assert!(game.world().at_war(0, 1));
    game.order(1, Command::MakePeace { with: 0 });
    assert_eq!(game.days(1), [Event::WarDeclared(0, 1), Event::PeaceOffered(0, 1), Event::WarEnded(0, 1)]);
    game.days(3 * 365 - 2);
    game.refuses(1, Command::DeclareWar { on: 0 }, "until 1403-01-01");
    game.days(1);
    game.order(1, Command::DeclareWar { on: 0 });
}

#[test]
fn only_a_war_between_players_caps_the_speed() {
    let mut game = Match::start(&setup(2, [30, 3, 90])).unwrap();
    game.order(0, Command::DeclareWar { on: 2 });
    assert!(!game.0.step().unwrap().caps_speed);
    game.order(0, Command::DeclareWar { on: 1 });
    assert!(game.0.step().unwrap().caps_speed);
    game.0.change_seat(SeatChange::new(Seat(1), Holder::Ai)).unwrap();
    assert!(!game.0.step().unwrap().caps_speed);
}

#[test]
fn the_ai_advises_seats_and_plays_only_the_unseated() {
    let mut game = Match::start(&setup(1, [30, 3, 90])).unwrap();
    let (tax, mut advice, mut played) = (game.world().countries.tax[0], 0, false);
    for _ in 0..100 {
        advice += game.0.suggest(Seat(0)).unwrap().len();
        game.days(1);
        played |= game.world().countries.tax[1] != tax;
    }
    assert!(advice >= 5 && played);
    assert_eq!(game.world().countries.tax[0], tax);
}

#[test]
fn any_command_is_carried_out_or_refused_and_rolls_back() {
    let mut game = Match::start(&setup(3, [11, 5, 300])).unwrap();
    game.0.keep_checkpoints(Retention::turns(1)).unwrap();
    let mut carried_out = 0;
    for turn in 1..=3000 {
        let mut rolls = Dice::new(9, turn, "commands").of(0);
        let mut any = || [rolls.below(4), rolls.below(12), rolls.below(300), u32::MAX][rolls.below(4) as usize];
        let armies = game.world().armies.ids();
        let army = armies.get(any() as usize).copied().unwrap_or(Id::from_bits(any().into()));
        let commands = [
            Command::SetTax { percent: any() as u8 },
            Command::RaiseArmy { at: any(), soldiers: any() },
            Command::March { army, to: any() },
            Command::Disband { army },
            Command::DeclareWar { on: any() as u16 },
            Command::MakePeace { with: any() as u16 },
        ];
        let prints = [0, 1].map(|_| {
            game.0.restore(turn - 1).unwrap();
            carried_out += commands.iter().filter(|&&command| game.refusal(turn as u16 % 3, command).is_none()).count();
            game.days(1);
            game.0.print(turn).unwrap()
        });
        assert_eq!(prints[0], prints[1]);
        let world = game.world();
        assert_eq!(world.countries.armies.iter().map(|&count| usize::from(count)).sum::<usize>(), world.armies.len());
        assert_eq!(world.countries.locations.iter().sum::<u32>(), 11);
        assert!(world.countries.treasury.iter().all(|&treasury| treasury >= Fix64::ZERO));
    }
    assert!(carried_out > 1000);
}

#[test]
fn a_site_is_told_of_each_location_and_of_no_other() {
    let mut game = Match::quiet();
    let mut ask = |at: LocationId| Option::<Site>::from_bytes(&game.0.query("site", Seat(0), &at.to_bytes()).unwrap());
    let [last, beyond, far] = [29, 30, LocationId::MAX].map(|at| ask(at).unwrap());
    assert_eq!((beyond, far), (None, None));
    let (site, location) = (last.unwrap(), game.world().locations.at(29));
    assert_eq!((site.homeland, site.people), (location.owner, location.people));
    assert!(site.garrison.abs_diff(location.people / 500) <= 1, "{site:?}");
}
