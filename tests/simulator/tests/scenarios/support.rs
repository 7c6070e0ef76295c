//! What the scenarios share.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Duration};

use phalanx_core::{Holder, Portable, Print, Seat, SeatChange, Simulation, Vec2};
use phalanx_netcode::{
    ClientError, Entry, Event, Settings,
    file::{Reader, Record},
    wire::{Control, Lobby, Status, Waiting},
};
use phalanx_simulator::{Game, Message, Net, Peer, Who, ms};

/// A match of the minimal game with these settings, ten turns in.
pub fn playing<const N: usize>(change: impl FnOnce(&mut Settings)) -> (Net, [Who; N]) {
    let mut net = Net::new(Game::minimal(), N as u16);
    change(&mut net.settings);
    let players = net.begin();
    net.play(10);
    (net, players)
}

/// One of 1,024 valid commands of the minimal game.
pub fn order(number: usize) -> Vec<u8> {
    minimal::Order::MoveTo(Vec2::int(number as i32 % 32, number as i32 / 32 % 32)).to_bytes()
}

/// Bytes that do not compress.
pub fn noise(len: usize) -> Vec<u8> {
    (0..len.div_ceil(8)).flat_map(|at| Print::of(&at.to_le_bytes()).0.to_le_bytes()).take(len).collect()
}

/// Asks something of the room, and waits for all to hear of it.
pub fn ask(net: &mut Net, who: Who, control: Control) {
    net[who].client.control(control).unwrap();
    net.run_for(ms(100));
}

/// Waits for a client to be refused for good, and gives the reason.
#[track_caller]
pub fn refusal(net: &mut Net, who: Who) -> String {
    net.run_until(|net| net[who].error.is_some());
    let Some(ClientError::Denied(phalanx_netcode::Denial { reason, .. })) = net[who].error.clone() else {
        panic!("{}", net.summary())
    };
    reason
}

/// Has clients give up their seats, and waits until they are gone.
pub fn leave(net: &mut Net, players: &[Who]) {
    players.iter().for_each(|&who| net[who].client.leave());
    net.run_until(|net| players.iter().all(|&who| net[who].events.contains(&Event::Left)));
    net.run_for(ms(50));
}

/// The entry by which a seat changes hands.
pub fn handed(seat: u16, holder: Holder) -> Entry {
    Entry::Seat(SeatChange::new(Seat(seat), holder))
}

/// Readings of a client's events.
pub trait Seen {
    fn all(&self) -> &[Event];

    fn count(&self, like: impl Fn(&Event) -> bool) -> usize {
        self.all().iter().filter(|event| like(event)).count()
    }

    fn lobby(&self) -> &Lobby {
        let lobby =
            self.all().iter().rev().find_map(|event| if let Event::Lobby(it) = event { Some(it) } else { None });
        lobby.expect("the client was in a lobby")
    }

    fn status(&self) -> &Status {
        let last =
            self.all().iter().rev().find_map(|event| if let Event::Status(it) = event { Some(it) } else { None });
        last.expect("the client was told a status")
    }

    fn waiting(&self) -> Option<&Waiting> {
        self.all().iter().rev().find_map(|event| if let Event::Waiting(it) = event { Some(it) } else { None })
    }

    fn reconnects(&self) -> usize {
        self.count(|event| matches!(event, Event::Reconnecting(_)))
    }

    /// The entries that are no turns, each with the last turn that was played before it.
    fn entries(&self) -> Vec<(u64, Entry)> {
        let (mut turn, mut entries) = (0, Vec::new());
        for event in self.all() {
            match event {
                Event::Turn { stepped, .. } => turn = stepped.turn,
                Event::Entry(entry) => entries.push((turn, entry.clone())),
                _ => {}
            }
        }
        entries
    }

    /// The turn that held a seat's command.
    fn landed(&self, seat: u16, sequence: u64) -> Option<u64> {
        self.all().iter().find_map(|event| {
            let Event::Turn { stepped, commands, .. } = event else { return None };
            commands.iter().any(|it| (it.seat, it.sequence) == (Seat(seat), sequence)).then_some(stepped.turn)
        })
    }
}

impl Seen for Peer {
    fn all(&self) -> &[Event] {
        &self.events
    }
}

/// The commands that each seat has given.
#[derive(Default)]
pub struct Orders(BTreeMap<Seat, Vec<Vec<u8>>>);

impl Orders {
    /// Lets time pass while each of these players gives a new command every 40 ms.
    pub fn give(&mut self, net: &mut Net, players: &[Who], time: Duration) {
        for _ in 0..time.as_millis().div_ceil(40) {
            for &who in players {
                let given = self.0.entry(net[who].seat()).or_default();
                given.push(order(given.len()));
                net[who].client.send(given[given.len() - 1].clone()).unwrap();
            }
            net.run_for(ms(40));
        }
    }

    /// Checks that a client ran each exactly once, in order, and no other.
    #[track_caller]
    pub fn assert_ran(&self, peer: &Peer) {
        let mut ran = BTreeMap::<_, Vec<_>>::new();
        peer.commands().into_iter().for_each(|it| ran.entry(it.seat).or_default().push(it.bytes.clone()));
        assert!(ran == self.0, "{} ran other commands than were given", peer.config.name);
    }
}

/// Plays a match file on a fresh world, checks the prints that it holds, and gives every turn's print.
#[track_caller]
pub fn replay(game: &Game, file: &[u8]) -> BTreeMap<u64, Print> {
    let (file, mut world, mut prints) = (Reader::open(file).unwrap(), game.world(), BTreeMap::new());
    world.start(&file.header().setup).unwrap();
    for record in file {
        let turn = match record.unwrap() {
            Record::Entry(entry) => entry.play(&mut world, |_, _| ()).unwrap().map(|stepped| stepped.turn),
            Record::Rebase(snapshot) => Some(world.load(&snapshot.unpack().unwrap()).unwrap()),
            Record::Print(turn, print) => {
                assert_eq!(*prints.get(&turn).unwrap_or(&print), print, "turn {turn}");
                None
            }
            _ => None,
        };
        prints.extend(turn.map(|turn| (turn, world.print(turn).unwrap())));
    }
    prints
}

/// Checks that the match goes on, that all agree, and that a relay's journal replays to what the living clients saw.
#[track_caller]
pub fn assert_sound(net: &mut Net, relay: usize) {
    net.play(20);
    net.assert_agreement();
    let replayed = replay(&net.game.clone(), &net.relays[relay].journal().bytes);
    let first = *replayed.keys().next().expect("the journal holds a turn");
    assert!(net.living().next().is_some(), "{}", net.summary());
    for who in net.living() {
        for (turn, print) in net[who].prints().range(first..) {
            assert_eq!(replayed.get(turn), Some(print), "turn {turn}");
        }
    }
}

/// Collects what `pick` makes of each message from now on.
pub fn tap<T: 'static>(net: &mut Net, pick: impl Fn(&Message) -> Option<T> + 'static) -> Rc<RefCell<Vec<T>>> {
    let picked = Rc::new(RefCell::new(Vec::new()));
    let sink = picked.clone();
    net.tamper(move |message| sink.borrow_mut().extend(pick(message)));
    picked
}

/// Runs for a time, and gives the longest that a client went without a new turn.
pub fn longest_gap(net: &mut Net, who: Who, time: Duration) -> Duration {
    let (end, mut longest) = (net.now() + time, Duration::ZERO);
    while net.now() < end {
        let (since, turn) = (net.now(), net[who].turn());
        net.run_within(end - since, |net| net[who].turn() > turn);
        longest = longest.max(net.now() - since);
    }
    longest
}

/// Runs for a time, and gives the turns that a client played in it.
pub fn turns_in(net: &mut Net, who: Who, time: Duration) -> u64 {
    let before = net[who].turn();
    net.run_for(time);
    net[who].turn() - before
}
