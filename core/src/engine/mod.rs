//! Plays a linked [`Game`] behind the [`Simulation`] trait.

mod snapshot;
mod state;
mod tree;

use alloc::{boxed::Box, format, string::String, vec::Vec};

pub use self::snapshot::{Image, Layout};
use self::state::State;
use crate::{
    Branch, Constants, Fault, Game, Handover, Hidden, Holder, Migration, Node, Patch, PieceId, Portable, Print,
    Queries, Refusal, Retention, Seat, SeatChange, SeatOption, Setup, Sight, Simulation, Spot, Stepped, Turn, Value,
    Workers,
    pack::{Intake, Lent, Packs},
    schema::{Description, PartKind, Registry},
    world::Part,
};

/// A [`Game`] and all that it takes to play it: turns, prints, checkpoints and snapshots.
pub struct Engine<G: Game> {
    description: Description,
    /// The types and parts alone, as a snapshot carries them.
    layout: Layout,
    queries: Queries<G>,
    intake: Intake,
    /// The packs for the next start or load, and those of the match in play.
    next_packs: Packs,
    packs: Packs,
    workers: Workers,
    retention: Retention,
    state: Option<State<G>>,
    /// Those that the game has not heard of yet.
    seat_changes: Vec<SeatChange>,
    /// What the open turn has gathered so far.
    events: Vec<G::Event>,
    has_moved: bool,
    corruption: Option<Spot>,
    /// Those of the last step, for [`Game::sight`] to choose from.
    last_events: Vec<G::Event>,
}

fn describe_parts<G: Game>(types: &mut Registry) -> Vec<crate::schema::PartInfo> {
    let mut parts = Vec::from_iter(Value::<Setup>::describe("$match", types));
    G::describe(types, &mut parts);
    parts
}

impl<G: Game> Default for Engine<G> {
    fn default() -> Self {
        Self::with_workers(Workers::default())
    }
}

impl<G: Game> Engine<G> {
    /// An engine on the caller's thread, with no match yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An engine whose passes, hashing and snapshots use `workers`.
    pub fn with_workers(workers: Workers) -> Self {
        let mut queries = Queries { types: Registry::default(), infos: Vec::new(), answers: Vec::new() };
        let parts = describe_parts::<G>(&mut queries.types);
        let layout = Layout { game: G::NAME.into(), types: queries.types.types().into(), parts };
        let (command, event) = (G::Command::shape(&mut queries.types), G::Event::shape(&mut queries.types));
        G::queries(&mut queries);
        let mut intake = Intake::new();
        G::packs(&mut intake);
        let data = intake.shape(&mut queries.types);
        let description = Description {
            name: G::NAME.into(),
            version: G::VERSION.into(),
            engine: crate::VERSION.into(),
            seats: G::SEATS,
            rules: G::RULES.into(),
            calendar: G::CALENDAR,
            types: queries.types.types().into(),
            parts: layout.parts.clone(),
            command,
            event,
            queries: queries.infos.clone(),
            data,
        };
        let (retention, seat_changes, events) = (Retention::default(), Vec::new(), Vec::new());
        let (next_packs, packs) = (intake.defaults(), intake.defaults());
        Self {
            description,
            layout,
            queries,
            intake,
            next_packs,
            packs,
            workers,
            retention,
            state: None,
            seat_changes,
            events,
            has_moved: false,
            corruption: None,
            last_events: Vec::new(),
        }
    }

    /// Another engine with the same workers and packs, and no match.
    pub fn fresh(&self) -> Self {
        Self { next_packs: self.next_packs.clone(), ..Self::with_workers(self.workers.clone()) }
    }

    /// The world, once a match has been started or loaded.
    pub fn world(&self) -> Option<&G> {
        self.state.as_ref().map(|state| &state.world)
    }

    /// The world, to change as a command of the coming turn would. Only for tests: no other client would follow.
    #[doc(hidden)]
    pub fn rig(&mut self) -> Result<&mut G, Fault> {
        self.turn(true).map(|(world, _)| world)
    }

    /// The state, once it is known to be safe to read its past.
    fn state(&mut self) -> Result<&mut State<G>, Fault> {
        let state = self.state.as_mut().ok_or(Fault::NotStarted)?;
        state.check_places(&self.layout.parts).map(|()| state)
    }

    /// A setup as the game reads it: checked, and with the packs.
    fn complete(&self, setup: &Setup) -> Result<Setup, Fault> {
        Ok(Setup { packs: Lent(self.next_packs.clone()), ..setup.clone().checked(&self.description)? })
    }

    fn adopt(&mut self, state: State<G>) {
        self.state = Some(state);
        self.seat_changes.clear();
        self.has_moved = false;
        self.events.clear();
        self.last_events.clear();
    }

    /// The world and its coming turn. With `open` the turn is opened, so that the world may be changed.
    fn turn(&mut self, open: bool) -> Result<(&mut G, Turn<'_, G::Event>), Fault> {
        let state = self.state.as_mut().ok_or(Fault::NotStarted)?;
        if open {
            state.open(self.retention);
            for change in &self.seat_changes {
                state.setup.seats[change.seat.index()].holder = change.holder;
            }
        }
        let mut turn = Turn {
            number: state.turn + 1,
            setup: &state.setup,
            packs: &self.packs,
            calendar: G::CALENDAR,
            events: &mut self.events,
            workers: &self.workers,
        };
        if open {
            self.seat_changes.drain(..).for_each(|change| state.world.change_seat(change, &mut turn));
        }
        Ok((&mut state.world, turn))
    }

    /// The world, if `seat` is in the match.
    fn world_for(&mut self, seat: Seat) -> Result<&G, Fault> {
        let state = self.state()?;
        state.setup.seats.get(seat.index()).ok_or_else(|| Fault::BadCall(format!("there is no seat {seat}")))?;
        Ok(&state.world)
    }
}

impl<G: Game> Simulation for Engine<G> {
    fn start(&mut self, setup: &Setup) -> Result<(), Fault> {
        let setup = self.complete(setup)?;
        let (world, turn) = (G::start(&setup)?, setup.first_turn - 1);
        self.adopt(State::new(Value::new(Setup { packs: Lent::default(), ..setup }), world, turn));
        self.packs = self.next_packs.clone();
        Ok(())
    }

    fn command(&mut self, seat: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault> {
        let (world, mut turn) = self.turn(true)?;
        let mover = world.mover();
        let refusal = match G::Command::from_bytes(command) {
            _ if seat.index() >= turn.seats().len() => Some(format!("there is no seat {seat}").into()),
            Ok(command) => world.command(seat, command, &mut turn).err(),
            Err(error) => Some(format!("the command is malformed: {error}").into()),
        };
        self.has_moved |= world.mover() != mover;
        Ok(refusal)
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        let has_moved = core::mem::take(&mut self.has_moved);
        let (world, mut turn) = self.turn(true)?;
        let mover = world.mover();
        let plays = |seat: Seat| mover.is_none_or(|mover| mover == seat && !has_moved);
        let seats = turn.seats().iter().zip((0..).map(Seat));
        for (_, seat) in seats.filter(|&(info, seat)| info.holder == Holder::Ai && plays(seat)) {
            for command in world.suggest(seat, &turn) {
                // A refusal has nobody to reach.
                _ = world.command(seat, command, &mut turn);
            }
        }
        world.step(&mut turn);

        self.last_events.clear();
        core::mem::swap(&mut self.events, &mut self.last_events);
        let events = self.last_events.iter().map(Portable::to_bytes).collect();
        let state = self.state.as_mut().ok_or(Fault::NotStarted)?;
        state.close(self.retention, &self.layout.parts, self.corruption.take())?;
        let (outcome, caps_speed) = (state.world.outcome(), state.world.caps_speed(&state.setup.seats));
        Ok(Stepped { turn: state.turn, events, outcome, caps_speed })
    }

    fn is_busy(&mut self) -> Result<bool, Fault> {
        // The game hears of these only in a turn, and the new holder may be an AI that is to move.
        let has_news = !self.seat_changes.is_empty();
        self.state().map(|state| has_news || state.world.is_busy(&state.setup.seats))
    }

    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault> {
        let print = self.print(turn)?;
        snapshot::save(self.state.as_mut().ok_or(Fault::NotStarted)?, &self.layout, turn, print, &self.workers)
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault> {
        let (mut state, stated) = snapshot::load(snapshot, &self.description, &self.layout, &self.workers)?;
        let found = state.print(state.turn, &self.workers)?;
        if found != stated {
            return Err(Fault::Snapshot(format!("it is damaged: its print is {found}, not {stated} as it says")));
        }
        self.adopt(state);
        self.packs = self.next_packs.clone();
        Ok(self.state()?.turn)
    }

    fn print(&mut self, turn: u64) -> Result<Print, Fault> {
        let workers = self.workers.clone();
        self.state()?.print(turn, &workers)
    }

    fn change_seat(&mut self, change: SeatChange) -> Result<(), Fault> {
        self.world_for(change.seat)?;
        self.seat_changes.push(change);
        Ok(())
    }

    fn suggest(&mut self, seat: Seat) -> Result<Vec<Vec<u8>>, Fault> {
        self.world_for(seat)?;
        let (world, turn) = self.turn(false)?;
        Ok(world.suggest(seat, &turn).iter().map(Portable::to_bytes).collect())
    }

    fn seat_options(&mut self, setup: &Setup) -> Result<Vec<SeatOption>, Fault> {
        Ok(G::seat_options(&self.complete(setup)?))
    }

    fn use_packs(&mut self, packs: &[Vec<u8>]) -> Result<(), Fault> {
        self.next_packs = self.intake.read(packs, &self.description).map_err(Fault::Pack)?;
        Ok(())
    }

    fn data(&mut self) -> Result<Vec<u8>, Fault> {
        self.description.data.as_ref().map(|_| self.next_packs.encoded.to_vec()).ok_or(Fault::Unsupported)
    }

    fn constants(&mut self) -> Result<Vec<u8>, Fault> {
        Ok(Constants::encoded(G::constants))
    }

    fn describe(&mut self) -> Result<Description, Fault> {
        Ok(self.description.clone())
    }

    fn query(&mut self, name: &str, seat: Seat, question: &[u8]) -> Result<Vec<u8>, Fault> {
        self.world_for(seat)?;
        let index = self.queries.infos.iter().position(|query| query.name == name);
        let index = index.ok_or_else(|| Fault::BadCall(format!("{} has no query {name:?}", G::NAME)))?;
        self.queries.answers[index](self.world().ok_or(Fault::NotStarted)?, &self.packs, seat, question)
            .map_err(|error| Fault::BadCall(format!("the question for {name:?} is malformed: {error}")))
    }

    fn sight(&mut self, seat: Option<Seat>) -> Result<Vec<Hidden>, Fault> {
        self.world_for(seat.unwrap_or_default())?;
        let mut sight = Sight { hidden: Vec::new(), events: &self.last_events };
        self.world().ok_or(Fault::NotStarted)?.sight(seat, &mut sight);
        Ok(sight.hidden)
    }

    fn keep_checkpoints(&mut self, retention: Retention) -> Result<(), Fault> {
        self.retention = retention;
        Ok(())
    }

    fn restore(&mut self, turn: u64) -> Result<(), Fault> {
        self.state()?.restore(turn)?;
        self.seat_changes.clear();
        self.has_moved = false;
        self.events.clear();
        self.last_events.clear();
        Ok(())
    }

    fn branch(&mut self, turn: u64, node: Node) -> Result<Branch, Fault> {
        self.state()?.branch(turn, node)
    }

    fn piece(&mut self, turn: u64, piece: PieceId) -> Result<Vec<u8>, Fault> {
        self.state()?.piece(turn, piece)
    }

    fn patch(&mut self, turn: u64, patch: &Patch) -> Result<(), Fault> {
        let old = self.state.as_mut().ok_or(Fault::NotStarted)?;
        old.check_places(&self.layout.parts)?;
        let state = snapshot::patch(old, turn, patch, &self.description, &self.workers)?;
        self.adopt(state);
        Ok(())
    }

    fn drop_caches(&mut self) -> Result<(), Fault> {
        self.state()?.drop_caches()
    }

    fn corrupt(&mut self, spot: Spot) -> Result<(), Fault> {
        let part = self.layout.parts.get(spot.part as usize).filter(|_| spot.part > 0);
        let allowed = part.is_some_and(|part| match part.kind {
            PartKind::Table(_) => (1..part.columns.len() - 1).contains(&(spot.column as usize)),
            PartKind::Grid => spot.column == 1,
            PartKind::Value => spot.column == 0,
            PartKind::Map => false,
        });
        self.corruption = allowed.then_some(spot);
        allowed.then_some(()).ok_or(Fault::BadCall("only a row's field, a cell or a value can be corrupted".into()))
    }

    fn migrate(&mut self, snapshot: &[u8], old: &Handover) -> Result<Vec<String>, Fault> {
        let (mut state, _) = snapshot::load(snapshot, &self.description, &self.layout, &self.workers)?;
        let mut migration =
            Migration { setup: self.complete(&state.setup)?, turn: state.turn, old, settled: Vec::new() };
        state.remake(|world: &mut G| world.migrate(&mut migration))?;
        self.adopt(state);
        self.packs = self.next_packs.clone();
        Ok(migration.settled)
    }

    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        Ok(Box::new(self.fresh()))
    }
}
