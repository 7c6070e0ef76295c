//! All that a match is given, turn by turn: made from a seed, or taken from a file.

mod improvise;
mod invent;
mod leaf;
mod tally;

use phalanx_core::{Dice, Fault, Holder, Portable, Print, Refusal, Seat, SeatChange, Simulation, schema::Description};
use phalanx_netcode::{
    Command, Entry, GameId, Header, Ledger,
    file::{self, Record, Snapshot, Timeline, Writer},
};

pub(crate) use self::invent::Inventor;
pub use self::{
    improvise::improvise,
    tally::{Kind, Tally},
};
use crate::Error;

/// Commands that are made from the schema in a turn. Every kind is soon tried, and yet the world keeps its course.
const INVENTED_PER_TURN: u32 = 3;

/// Every so many turns come commands that are malformed, which every target must refuse alike.
const MALFORMED_EVERY: u64 = 25;

/// Empty; a padded variant; a length that only 64-bit postcard takes; a variant that no enum has.
const MALFORMED: [&[u8]; 4] = [&[], &[0x80, 0], &[0x81, 0x80, 0x80, 0x80, 0x80, 0, 7], &[0xff; 12]];

/// In every so many turns the last seat changes hands, on these turns and to these holders.
const HANDOVER_EVERY: u64 = 100;
const HANDOVERS: [(u64, Holder); 3] = [(60, Holder::Ai), (75, Holder::Empty), (80, Holder::Player)];

/// What a game is given in a turn, before its step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A seat's command, encoded.
    Command(Seat, Vec<u8>),
    /// A seat changes hands.
    Seat(SeatChange),
}

impl Input {
    pub(crate) fn give(&self, simulation: &mut dyn Simulation) -> Result<Option<Refusal>, Fault> {
        match self {
            Self::Command(seat, bytes) => simulation.command(*seat, bytes),
            Self::Seat(change) => simulation.change_seat(*change).map(|()| None),
        }
    }

    /// In words, with a command as JSON.
    pub fn describe(&self, game: &Description) -> String {
        match self {
            Self::Command(seat, bytes) => {
                format!("seat {seat} gives {}", crate::check::show(game, &game.command, bytes))
            }
            Self::Seat(change) if change.returning => format!("the player of seat {} comes back", change.seat),
            Self::Seat(change) => format!("seat {} goes to {:?}", change.seat, change.holder),
        }
    }
}

/// Where a match starts, and the inputs of each turn.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) header: Header,
    /// None if it starts from its setup.
    pub(crate) start: Option<Snapshot>,
    pub(crate) turns: Vec<Vec<Input>>,
    /// What the game failed with in the last of them, if that cut the making of the script short.
    pub(crate) fault: Option<Fault>,
}

impl Script {
    /// Makes a script by playing it. Players give what the game suggests. Commands made from the schema join in for as
    /// long as the game has suggested nothing, and in the second half: one of them may well ruin a seat, and the first
    /// half is to be a match as it is really played.
    pub fn seeded(simulation: &mut dyn Simulation, header: Header, turns: u64) -> Result<Self, Error> {
        let game = simulation.describe()?;
        simulation.start(&header.setup)?;
        let holders = header.setup.seats.iter().map(|seat| seat.holder).collect();
        let (inventor, tally) = (Inventor::new(&game, header.setup.seats.len()), Tally::new(&game));
        let mut author = Author { simulation, game: &game, inventor, tally, holders, turns, suggests: false };
        let mut script = Self { header, start: None, turns: Vec::new(), fault: None };
        for count in 1..=turns {
            let (turn, mut inputs) = (script.turn_after(script.turns.len() + 1), Vec::new());
            let dice = Dice::new(script.header.setup.seed, turn, "phalanx: commands");
            let chosen = author.choose(turn, dice, count, &mut inputs);
            script.fault = chosen.and_then(|()| author.play(&inputs)).err();
            script.turns.push(inputs);
            match &script.fault {
                Some(Fault::Panic(_)) => break,
                Some(fault) => return Err(Error::Turn(turn, fault.clone())),
                None => {}
            }
        }
        Ok(script)
    }

    /// At most `turns` turns of a match file, up to any gap in it, for `game` to play whichever module wrote it.
    pub fn of_file(file: &Timeline<'_>, game: GameId, turns: u64) -> Result<Self, Error> {
        let (first, mut header) = (file.first(), file.header().clone());
        header.game = game;
        let start = match file.world(first)?.zip(file.print(first)) {
            Some((world, print)) => Some(Snapshot::pack(file.ledger(first)?, print, &world)),
            None => None,
        };
        let inputs = |entry: Entry| {
            let commands = entry.commands().iter().map(|command| Input::Command(command.seat, command.bytes.clone()));
            Vec::from_iter(commands.chain(entry.seat_change().map(Input::Seat)))
        };
        let entries = (first + 1..=first.saturating_add(turns)).map(|turn| file.entries(turn));
        let turns = entries
            .take_while(|entries| !entries.is_empty())
            .map(|entries| entries.into_iter().flat_map(inputs).collect());
        Ok(Self { header, start, turns: turns.collect(), fault: None })
    }

    /// What the match started from.
    pub fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn ensure_whole(&self) -> Result<(), Error> {
        self.fault.clone().map_or(Ok(()), |fault| Err(Error::Turn(self.turn_after(self.turns.len()), fault)))
    }

    /// The number of the last whole turn, once `played` turns of the script have been played.
    pub(crate) fn turn_after(&self, played: usize) -> u64 {
        self.start.as_ref().map_or(self.header.setup.first_turn - 1, |start| start.ledger.turn) + played as u64
    }

    /// Every input, with its turn.
    pub fn inputs(&self) -> impl Iterator<Item = (u64, &Input)> {
        let turns = self.turns.iter().zip(self.turn_after(1)..);
        turns.flat_map(|(inputs, turn)| inputs.iter().map(move |input| (turn, input)))
    }

    /// The script as a replay, with these prints for its first turns.
    pub(crate) fn to_file(&self, prints: impl IntoIterator<Item = Print>) -> Result<Vec<u8>, file::Error> {
        let (mut bytes, mut prints) = (Vec::new(), prints.into_iter());
        let mut writer = Writer::begin(&self.header, &mut bytes)?;
        let mut write = |record| writer.record(&record, &mut bytes);
        let ledger = self.start.as_ref().map_or_else(|| Ledger::new(&self.header), |start| start.ledger.clone());
        let mut sequences = Vec::from_iter(ledger.seats.iter().map(|seat| seat.accepted));
        self.start.clone().map(Record::Rebase).map(&mut write).transpose()?;
        for (inputs, turn) in self.turns.iter().zip(self.turn_after(1)..) {
            let mut commands = Vec::<Command>::new();
            for input in inputs {
                // An entry's commands go by seat, so any other order takes several entries.
                let follows = |last: &Command| matches!(input, Input::Command(seat, _) if *seat >= last.seat);
                if !commands.last().is_none_or(follows) {
                    write(Record::Entry(Entry::Early(std::mem::take(&mut commands))))?;
                }
                match input {
                    Input::Command(seat, bytes) => {
                        sequences[seat.index()] += 1;
                        commands.push(Command { seat: *seat, sequence: sequences[seat.index()], bytes: bytes.clone() });
                    }
                    Input::Seat(change) => write(Record::Entry(Entry::Seat(*change)))?,
                }
            }
            write(Record::Entry(Entry::Turn(commands)))?;
            prints.next().map(|print| write(Record::Print(turn, print))).transpose()?;
        }
        Ok(bytes)
    }
}

/// Plays a match in order to find commands that fit its world.
struct Author<'a> {
    simulation: &'a mut dyn Simulation,
    game: &'a Description,
    inventor: Inventor<'a>,
    tally: Tally,
    holders: Vec<Holder>,
    /// The length of the script.
    turns: u64,
    suggests: bool,
}

impl Author<'_> {
    /// Chooses the inputs of `turn`, which is the script's `count`th.
    fn choose(&mut self, turn: u64, dice: Dice, count: u64, inputs: &mut Vec<Input>) -> Result<(), Fault> {
        if let Some(&(_, holder)) = HANDOVERS.iter().find(|(when, _)| count % HANDOVER_EVERY == *when) {
            let seat = Seat(self.holders.len() as u16 - 1);
            self.holders[seat.index()] = holder;
            // In turn, the same player and another.
            let is_back = holder == Holder::Player && (count / HANDOVER_EVERY).is_multiple_of(2);
            inputs.push(Input::Seat(if is_back { SeatChange::back(seat) } else { SeatChange::new(seat, holder) }));
        }
        let players = (0..).map(Seat).zip(&self.holders).filter(|(_, holder)| **holder == Holder::Player);
        let (players, mut commands) = (Vec::from_iter(players.map(|(seat, _)| seat)), Vec::new());
        for &seat in &players {
            commands.extend(self.simulation.suggest(seat)?.into_iter().map(|bytes| (seat, bytes)));
        }
        self.suggests |= !commands.is_empty();
        let (late, last) = (count > self.turns / 2, self.turns - count <= self.turns / 10);
        for mut rolls in (0..INVENTED_PER_TURN).filter(|_| late || !self.suggests).map(|index| dice.of(index)) {
            let (Some(&seat), kind) = (rolls.pick(&players), self.tally.pick_rare(&mut rolls)) else { break };
            let made = self.inventor.invent(&self.game.command, kind, seat, rolls, self.simulation, turn - 1);
            // A variant without fields is soon tested, and is often the one by which a seat gives up.
            let waits = |bytes: &Vec<u8>| self.suggests && !last && kind.is_some_and(|kind| *bytes == kind.to_bytes());
            commands.extend(made.filter(|bytes| !waits(bytes)).map(|bytes| (seat, bytes)));
        }
        if let Some(&seat) = players.first().filter(|_| count.is_multiple_of(MALFORMED_EVERY)) {
            commands.extend(MALFORMED.map(|bytes| (seat, bytes.into())));
        }
        commands.sort_by_key(|&(seat, _)| seat);
        inputs.extend(commands.into_iter().map(|(seat, bytes)| Input::Command(seat, bytes)));
        Ok(())
    }

    fn play(&mut self, inputs: &[Input]) -> Result<(), Fault> {
        for input in inputs {
            let refusal = input.give(self.simulation)?;
            if let Input::Command(seat, bytes) = input {
                if refusal.is_none() {
                    self.inventor.learn(&self.game.command, *seat, bytes);
                }
                self.tally.count(self.game, bytes, refusal);
            }
        }
        self.simulation.step().map(drop)
    }
}
