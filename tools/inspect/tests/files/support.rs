//! Writing files of the old farm as clients and relays would.

use farm::old::{Farm, Order};
use phalanx_core::{Engine, Game, Id, Portable, Print, Row, Seat, Setup, Simulation, Spot};
use phalanx_inspect::files::{Recording, Style};
use phalanx_netcode::{
    Command, Digest, Entry, GameId, Header, Ledger,
    file::{Record, Snapshot, Timeline, Writer},
};

/// The `milk` of the cow in row 1.
pub const MILK: Spot = Spot { part: 1, column: 1, row: 1 };

pub fn id_of<G: Game>() -> GameId {
    GameId::new(&Engine::<G>::new().describe().unwrap(), Digest::of(G::VERSION.as_bytes()))
}

pub fn cow<R: Row>(slot: u64) -> Id<R> {
    Id::from_bits(slot)
}

pub fn open<G: Game>(bytes: &[u8]) -> Recording {
    Recording::new(Timeline::read(bytes.to_vec()).unwrap(), &id_of::<G>(), Box::new(Engine::<G>::new())).unwrap()
}

pub fn dump(world: &[u8], only: &[&str], style: Style) -> Result<String, phalanx_inspect::Error> {
    let (only, mut out) = (Vec::from_iter(only.iter().map(|&name| name.into())), Vec::new());
    phalanx_inspect::files::dump(world, &only, style, &mut out).map(|()| String::from_utf8(out).unwrap())
}

/// A match that is played and recorded step by step.
pub struct Author<G: Game = Farm> {
    pub world: Engine<G>,
    pub ledger: Ledger,
    pub bytes: Vec<u8>,
    pub print_every: u64,
    writer: Writer,
}

impl Author {
    pub fn new() -> Self {
        Self::with(Setup::new(7, 2))
    }

    pub fn order(&mut self, order: &Order) -> &mut Self {
        self.command(order.to_bytes())
    }
}

impl<G: Game> Author<G> {
    pub fn with(setup: Setup) -> Self {
        let (header, mut world, mut bytes) = (Header::offline(id_of::<G>(), setup), Engine::new(), Vec::new());
        world.start(&header.setup).unwrap();
        let writer = Writer::begin(&header, &mut bytes).unwrap();
        let mut author = Self { world, ledger: Ledger::new(&header), bytes, print_every: 1, writer };
        let print = author.print();
        author.write(Record::Print(0, print));
        author
    }

    pub fn print(&mut self) -> Print {
        self.world.print(self.ledger.turn).unwrap()
    }

    pub fn write(&mut self, record: Record) -> &mut Self {
        self.writer.record(&record, &mut self.bytes).unwrap();
        self
    }

    pub fn enter(&mut self, entry: Entry) -> &mut Self {
        entry.play(&mut self.world, |_, _| ()).unwrap();
        self.ledger.append(&entry).unwrap();
        self.write(Record::Entry(entry))
    }

    /// Gives a command of seat 1 in a pause.
    pub fn command(&mut self, bytes: Vec<u8>) -> &mut Self {
        self.enter(Entry::Early(vec![Command { seat: Seat(1), sequence: self.ledger.seats[1].accepted + 1, bytes }]))
    }

    /// Plays up to a turn, in which seat 0 feeds the first cow now and then.
    pub fn play(&mut self, to: u64) -> &mut Self {
        for turn in self.ledger.turn + 1..=to {
            let (sequence, bytes) = (self.ledger.seats[0].accepted + 1, Order::Feed { cow: cow(1), hay: 3 }.to_bytes());
            let command = turn.is_multiple_of(4).then_some(Command { seat: Seat(0), sequence, bytes });
            self.enter(Entry::Turn(Vec::from_iter(command)));
            if turn.is_multiple_of(self.print_every) {
                let print = self.print();
                self.write(Record::Print(turn, print));
            }
        }
        self
    }

    /// Plays up to a turn, at whose end a bit flips.
    pub fn corrupt(&mut self, turn: u64) -> &mut Self {
        self.play(turn - 1).world.corrupt(MILK).unwrap();
        self.play(turn)
    }

    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot::pack(self.ledger.clone(), self.print(), &self.world.save(self.ledger.turn).unwrap())
    }

    pub fn write_snapshot(&mut self) -> &mut Self {
        let snapshot = self.snapshot();
        self.write(Record::Snapshot(snapshot))
    }

    /// Goes on from another's world.
    pub fn rebase(&mut self, snapshot: Snapshot) -> &mut Self {
        self.world.load(&snapshot.unpack().unwrap()).unwrap();
        self.ledger = snapshot.ledger.clone();
        self.write(Record::Rebase(snapshot))
    }

    pub fn open(&self) -> Recording {
        open::<G>(&self.bytes)
    }
}
