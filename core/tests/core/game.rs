//! What a game sees of a match, and its read side.

use phalanx_core::{
    schema::{PartKind, Shape},
    *,
};

use crate::{
    fails_with,
    lab::{give, started},
};

#[derive(Row)]
pub struct Fighter {
    score: i64,
    secret: u8,
}

#[derive(World)]
pub struct Duel {
    fighters: Table<Fighter>,
    scratch: Cache<u8>,
    fog: Grid<bool>,
    deck: Value<u8>,
    hands: Map<Seat, u8>,
}

#[derive(Debug, PartialEq, Portable)]
pub enum News {
    Scored(Seat, u8),
    Changed(SeatChange),
    Day(Date, Vec<Holder>),
}

impl Game for Duel {
    const NAME: &str = "duel";
    const SEATS: (u16, u16) = (2, 3);
    const RULES: &[Rule] =
        &[Rule::new("goal", "the winning score", 10, 1..=99), Rule::new("fog", "its width", 3, 0..=9)];
    const CALENDAR: Calendar = Calendar::new(1444, 11, 11, 2);
    type Command = u8;
    type Event = News;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        if setup.rule("fog") == 0 {
            return Err("a duel needs fog".into());
        }
        Ok(Self {
            fighters: setup.seats().map(|_| Fighter { score: -setup.rule("goal"), secret: 0 }).collect(),
            scratch: Cache::new(),
            fog: Grid::new(setup.rule("fog") as u32, 3, false),
            deck: Value::new(52),
            hands: setup.seats().map(|seat| (seat, 0)).collect(),
        })
    }

    fn command(&mut self, seat: Seat, points: u8, turn: &mut Turn<News>) -> Result<(), Refusal> {
        if points == 0 {
            return Err("that is nothing".into());
        }
        self.fighters.score[seat.index()] += i64::from(points);
        turn.emit(News::Scored(seat, points));
        Ok(())
    }

    fn change_seat(&mut self, change: SeatChange, turn: &mut Turn<News>) {
        turn.emit(News::Changed(change));
    }

    fn step(&mut self, turn: &mut Turn<News>) {
        turn.emit(News::Day(turn.date(), turn.seats().iter().map(|seat| seat.holder).collect()));
    }

    fn suggest(&self, _: Seat, turn: &Turn<News>) -> Vec<u8> {
        vec![0, turn.number() as u8]
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("lead", |duel, seat, rival: Seat| {
            duel.fighters.score.get(rival.index()).map(|score| duel.fighters.score[seat.index()] - score)
        });
    }

    fn outcome(&self) -> Option<Outcome> {
        self.fighters.score.iter().position(|&score| score >= 0).map(|row| Outcome::won_by([Seat(row as u16)]))
    }

    fn caps_speed(&self, seats: &[SeatInfo]) -> bool {
        seats.iter().any(|seat| seat.holder == Holder::Empty)
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, Self::Event>) {
        sight.hide_rows(&self.fighters, |row| Some(row) != seat.map(Seat::index));
        sight.hide_column(&self.fighters.secret);
        sight.hide_cells(&self.fog, |cell| cell.x == 2);
        sight.hide_value(&self.deck);
        sight.hide_entries(&self.hands, |&holder, _| Some(holder) != seat);
    }
}

fn duel() -> Engine<Duel> {
    started(&Setup::new(1, 2), 4)
}

fn news(engine: &mut Engine<Duel>) -> Vec<News> {
    engine.step().unwrap().events.iter().map(|event| News::from_bytes(event).unwrap()).collect()
}

fn day(day: u8, holders: [Holder; 2]) -> News {
    News::Day(Date::new(1444, 11, day).unwrap(), holders.into())
}

#[test]
fn events_come_once_in_order_and_not_from_a_turn_taken_back() {
    let (mut engine, players) = (duel(), [Holder::Player; 2]);
    give(&mut engine, &[2u8, 3]);
    assert_eq!(news(&mut engine), [News::Scored(Seat(0), 2), News::Scored(Seat(0), 3), day(11, players)]);
    give(&mut engine, &[4u8]);
    engine.change_seat(SeatChange::new(Seat(1), Holder::Ai)).unwrap();
    engine.restore(1).unwrap();
    assert_eq!(news(&mut engine), [day(11, players)]);
    assert_eq!(news(&mut engine), [day(12, players)]);
}

#[test]
fn a_refused_command_tells_why_and_leaves_no_trace() {
    let (mut engine, mut quiet) = (duel(), duel());
    let cases: [(u16, &[u8], &str); 4] = [
        (0, &[0], "that is nothing"),
        (2, &[1], "there is no seat 2"),
        (0, &[], "the command is malformed: the bytes end too soon"),
        (0, &[1, 1], "the command is malformed: there are bytes left over"),
    ];
    for (seat, command, why) in cases {
        assert_eq!(engine.command(Seat(seat), command), Ok(Some(why.into())));
    }
    assert_eq!((engine.step(), engine.print(1)), (quiet.step(), quiet.print(1)));
}

#[test]
fn an_ai_plays_a_seat_from_the_turn_of_the_change_until_it_is_taken_back() {
    let (mut engine, mut unchanged) = (duel(), duel());
    let [to_ai, to_player] = [Holder::Ai, Holder::Player].map(|holder| SeatChange::new(Seat(1), holder));
    let mixed = [Holder::Player, Holder::Ai];
    engine.change_seat(to_ai).unwrap();
    assert_eq!(engine.print(0), unchanged.print(0));
    give(&mut engine, &[5u8]);
    let first = [News::Changed(to_ai), News::Scored(Seat(0), 5), News::Scored(Seat(1), 1), day(11, mixed)];
    assert_eq!(news(&mut engine), first);

    let mut loaded = Engine::<Duel>::new();
    loaded.load(&engine.save(1).unwrap()).unwrap();
    for engine in [&mut engine, &mut loaded] {
        assert_eq!(news(engine), [News::Scored(Seat(1), 2), day(11, mixed)]);
        engine.change_seat(to_player).unwrap();
        assert_eq!(news(engine), [News::Changed(to_player), day(12, [Holder::Player; 2])]);
    }
    engine.restore(0).unwrap();
    assert_eq!((engine.step(), engine.print(1)), (unchanged.step(), unchanged.print(1)));
    fails_with(engine.change_seat(SeatChange::new(Seat(2), Holder::Ai)), "there is no seat 2");
}

#[test]
fn a_step_reports_the_outcome_and_the_speed_condition() {
    let mut engine = duel();
    give(&mut engine, &[9u8]);
    let stepped = engine.step().unwrap();
    assert_eq!((stepped.outcome, stepped.caps_speed), (None, false));
    engine.change_seat(SeatChange::new(Seat(1), Holder::Empty)).unwrap();
    give(&mut engine, &[1u8]);
    let stepped = engine.step().unwrap();
    assert_eq!((stepped.outcome, stepped.caps_speed), (Some(Outcome::won_by([Seat(0)])), true));
}

#[test]
fn queries_and_suggestions_read_without_opening_a_turn() {
    let mut engine = started::<Duel>(&Setup::new(1, 2), 0);
    give(&mut engine, &[4u8]);
    engine.step().unwrap();
    assert_eq!(engine.query("lead", Seat(1), &Seat(0).to_bytes()), Ok(Some(-4i64).to_bytes()));
    assert_eq!(engine.suggest(Seat(0)), Ok(vec![vec![0], vec![2]]));
    fails_with(engine.query("luck", Seat(0), &[]), r#"duel has no query "luck""#);
    fails_with(engine.query("lead", Seat(0), &[0x80, 0]), "is malformed");
    fails_with(engine.query("lead", Seat(2), &[0]), "there is no seat 2");
    fails_with(engine.suggest(Seat(2)), "there is no seat 2");
    assert!(engine.save(1).is_ok());
}

#[test]
fn sight_names_columns_as_the_description_numbers_them() {
    let mut engine = duel();
    let (sight, parts) = (engine.sight(Some(Seat(1))).unwrap(), engine.describe().unwrap().parts);
    let names =
        parts.iter().flat_map(|part| part.columns.iter().map(|column| format!("{}.{}", part.name, column.name)));
    let names: Vec<_> = names.collect();
    let place = |name: &str| names.iter().position(|known| known == name).unwrap() as u32;
    let expected = [
        Hidden::Rows(place("fighters.id"), vec![1]),
        Hidden::Column(place("fighters.secret")),
        Hidden::Rows(place("fog.cells"), vec![0b10_0100, 1]),
        Hidden::Column(place("deck.value")),
        Hidden::Entries(place("hands.entries"), vec![Seat(0).to_bytes()]),
    ];
    assert_eq!(sight, expected);
}

#[test]
fn a_game_describes_itself_without_a_match() {
    let game = Engine::<Duel>::new().describe().unwrap();
    let parts: Vec<_> = game.parts.iter().map(|part| (&*part.name, part.kind.clone())).collect();
    let table = PartKind::Table("Fighter".into());
    let (grid, value, map) = (PartKind::Grid, PartKind::Value, PartKind::Map);
    assert_eq!(parts, [("$match", value.clone()), ("fighters", table), ("fog", grid), ("deck", value), ("hands", map)]);
    let columns: Vec<_> = game.parts[1].columns.iter().map(|column| (&*column.name, column.size)).collect();
    assert_eq!(columns, [("id", Some(8)), ("score", Some(8)), ("secret", Some(1)), ("$slots", Some(8))]);
    assert_eq!((&game.command, &game.queries[0].question, game.seats), (&Shape::U8, &Shape::Seat, (2, 3)));
    assert!(matches!(game.event, Shape::Named(index) if game.types[index as usize].name == "News"));
}

#[test]
fn a_bad_setup_says_what_is_valid_and_leaves_the_old_match() {
    let mut engine = duel();
    let (print, rules) =
        (engine.print(0), "goal: the winning score (1 to 99, default 10)\n  fog: its width (0 to 9, default 3)");
    let with = |name, value| Setup::new(0, 2).with_rule(name, value);
    fails_with(engine.start(&with("gaol", 1)), &format!("duel has no rule \"gaol\"; the rules are:\n  {rules}"));
    fails_with(engine.start(&with("goal", 100)), &format!("goal cannot be 100; the rules are:\n  {rules}"));
    fails_with(engine.start(&with("fog", 0)), "a duel needs fog");
    fails_with(engine.start(&Setup::new(0, 4)), "duel takes 2 to 3 seats, not 4");
    for first_turn in [0, limits::MAX_FIRST_TURN + 1] {
        let mut setup = Setup::new(0, 2);
        setup.first_turn = first_turn;
        fails_with(engine.start(&setup), "the first turn must be from 1 to");
    }
    assert_eq!(engine.print(0), print);
    engine.start(&Setup::new(1, 2).with_rule("goal", 10)).unwrap();
    assert_eq!(engine.print(0), print, "a default that is spelled out is the same match");
}

#[derive(World, Default)]
struct Rounds {
    moves: Value<u16>,
}

impl Game for Rounds {
    const NAME: &str = "rounds";
    type Command = ();
    type Event = Seat;

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self::default())
    }

    fn command(&mut self, seat: Seat, (): (), turn: &mut Turn<Seat>) -> Result<(), Refusal> {
        self.mover().filter(|&mover| mover == seat).ok_or("wait")?;
        *self.moves += 1;
        turn.emit(seat);
        Ok(())
    }

    fn suggest(&self, _: Seat, _: &Turn<Seat>) -> Vec<()> {
        vec![()]
    }

    fn mover(&self) -> Option<Seat> {
        Some(Seat(*self.moves % 3))
    }

    fn outcome(&self) -> Option<Outcome> {
        (*self.moves > 3).then(|| Outcome::won_by([]))
    }
}

#[test]
fn seats_that_take_turns_move_one_in_a_turn_and_an_ai_keeps_the_match_busy() {
    let (mut engine, mut setup) = (Engine::<Rounds>::new(), Setup::new(1, 3));
    setup.seats[1..].iter_mut().for_each(|seat| seat.holder = Holder::Ai);
    engine.start(&setup).unwrap();
    engine.keep_checkpoints(Retention::turns(4)).unwrap();
    let turn = |engine: &mut Engine<Rounds>, commands: usize| {
        (0..commands).for_each(|_| _ = engine.command(Seat(0), &[]).unwrap());
        (engine.step().unwrap().events.concat(), engine.is_busy().unwrap())
    };
    assert_eq!([0, 1].map(|commands| turn(&mut engine, commands)), [(vec![], false), (vec![0], true)]);
    // A command that is refused does not hold the AI up.
    assert_eq!([1, 0].map(|commands| turn(&mut engine, commands)), [(vec![1], true), (vec![2], false)]);
    engine.command(Seat(0), &[]).unwrap();
    engine.restore(2).unwrap();
    assert_eq!([0, 0].map(|commands| turn(&mut engine, commands).1), [true, false]);
    // The mover leaves.
    engine.change_seat(SeatChange::new(Seat(0), Holder::Ai)).unwrap();
    assert_eq!((engine.is_busy(), turn(&mut engine, 0)), (Ok(true), (vec![0], false)));
}
