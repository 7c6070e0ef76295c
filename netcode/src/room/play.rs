//! A room in play: packets come in, and turns go out.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Holder, Print, Seat, SeatChange};

use super::{Action, Link, Links, jury::Jury};
use crate::{
    Command, Desync, Entry, Header, Ledger, Patience,
    file::{Record, Writer},
    limits::*,
    wire::{self, Down, Packet},
};

/// Turns between a seat's timing reports. Each gives the best of the packets since the last, which filters out jitter.
const TIMING_TURNS: u64 = 8;

pub(super) struct Play {
    pub header: Header,
    ledger: Ledger,
    writer: Writer,
    players: Vec<Player>,
    jury: Jury,
    /// When the next turn is due; none until every seat is ready.
    due: Option<Duration>,
    /// Whether the next turn is due, and waits for a seat.
    held: bool,
    halted: bool,
}

#[derive(Default)]
struct Player {
    link: Option<Link>,
    /// All its commands up to this turn are in.
    upto: u64,
    /// The last turn whose print it reported; none until it is ready.
    reported: Option<u64>,
    awaited: bool,
    /// Commands that wait to be sealed, each with its intended turn, and their weight.
    queue: VecDeque<(u64, Command)>,
    queued: usize,
    /// The sequence number of the last command that it sent.
    sequence: u64,
    /// Since which turn its packets have been timed, and their least lateness in microseconds.
    timing: Option<(u64, i64)>,
    /// When it is let go even without a verdict.
    leaving: Option<Duration>,
}

impl Player {
    fn plays(&self) -> bool {
        self.link.is_some() && self.leaving.is_none()
    }
}

impl Play {
    pub fn begin(header: Header, seats: Vec<Option<Link>>, links: &mut Links) -> Self {
        let (ledger, mut bytes) = (Ledger::new(&header), Vec::new());
        let writer = Writer::begin(&header, &mut bytes).expect("a header came in one message");
        links.actions.extend([Action::Begin(Box::new(header.clone())), Action::Journal(bytes)]);
        links.broadcast(seats.iter().flatten().copied(), &Down::Start(Box::new(header.clone())));
        let player =
            |link: Option<Link>| Player { link, upto: ledger.turn, awaited: link.is_some(), ..Player::default() };
        let players = seats.into_iter().map(player).collect();
        Self { header, ledger, writer, players, jury: Jury::default(), due: None, held: false, halted: false }
    }

    pub fn ready(&mut self, seat: Seat, print: Print, links: &mut Links) -> Result<(), String> {
        if self.players[seat.index()].reported.is_some() {
            return Err("the client was ready twice".into());
        }
        self.report(seat, self.header.setup.first_turn - 1, print, links);
        Ok(())
    }

    pub fn packet(&mut self, now: Duration, seat: Seat, packet: Packet, links: &mut Links) -> Result<(), String> {
        let (sealed, period) = (self.ledger.turn, i64::from(self.header.settings.turn_micros));
        let player = &mut self.players[seat.index()];
        let mut reported = player.reported.filter(|_| player.plays()).ok_or("a packet came out of order")?;
        player.upto = player.upto.saturating_add(packet.advance.into());
        // A client whose clock runs far ahead gets its commands played in time all the same.
        let intended = player.upto.min(sealed + 2 * u64::from(MAX_DELAY));
        for (sequence, bytes) in packet.commands {
            player.queued += weight(&bytes);
            if sequence != player.sequence + 1 {
                return Err(format!("command {sequence} came after command {}", player.sequence));
            }
            if bytes.len() > MAX_COMMAND_BYTES || player.queued > MAX_PENDING_BYTES {
                return Err(format!(
                    "a command is over {MAX_COMMAND_BYTES} bytes, or those pending over {MAX_PENDING_BYTES}"
                ));
            }
            player.sequence = sequence;
            player.queue.push_back((intended, Command { seat, sequence, bytes }));
        }
        if let Some(due) =
            self.due.filter(|_| packet.advance > 0 && self.header.settings.patience != Patience::Unlimited)
        {
            let turns_ahead = intended as i64 - sealed as i64 - 1;
            let lateness =
                (now.as_micros() as i64 - due.as_micros() as i64).saturating_sub(turns_ahead.saturating_mul(period));
            let (_, least) = player.timing.get_or_insert((player.upto, lateness));
            *least = lateness.min(*least);
        }
        for print in packet.prints {
            reported = self.header.settings.next_print(reported);
            if reported > sealed {
                return Err(format!("a print came for turn {reported}, which is not sealed"));
            }
            self.report(seat, reported, print, links);
        }
        Ok(())
    }

    pub fn leave(&mut self, now: Duration, seat: Seat, links: &mut Links) {
        self.players[seat.index()].leaving.get_or_insert(now + FAREWELL_WAIT);
        self.hand_to_ai(seat, links);
    }

    pub fn unlink(&mut self, seat: Seat, links: &mut Links) {
        let player = &mut self.players[seat.index()];
        (player.link, player.leaving) = (None, None);
        self.hand_to_ai(seat, links);
    }

    /// When something will happen even if no message comes.
    pub fn deadline(&self) -> Option<Duration> {
        let settings = &self.header.settings;
        let turn = self.due.filter(|_| self.runs()).and_then(|due| match settings.patience {
            _ if !self.held => Some(due),
            Patience::Unlimited => None,
            Patience::Turns(turns) => Some(due + settings.period() * turns.into()),
        });
        self.players.iter().filter_map(|player| player.leaving).chain(turn).min()
    }

    pub fn advance(&mut self, now: Duration, links: &mut Links) {
        if self.due.is_none() && self.players.iter().all(|player| !player.plays() || player.reported.is_some()) {
            self.due = Some(now);
        }
        self.judge(links);
        while self.runs() && self.seal_if_due(now, links) {}
        for player in &mut self.players {
            let settled = self.halted || self.jury.agreed() >= player.reported;
            if player.leaving.take_if(|deadline| settled || now >= *deadline).is_some()
                && let Some(link) = player.link.take()
            {
                links.send(link, &Down::Farewell(self.jury.agreed()));
                links.close(link, None);
            }
        }
    }

    fn runs(&self) -> bool {
        !self.halted && self.players.iter().any(Player::plays)
    }

    fn seal_if_due(&mut self, now: Duration, links: &mut Links) -> bool {
        let Some(due) = self.due.filter(|&due| due <= now) else { return false };
        let (turn, period) = (self.ledger.turn + 1, self.header.settings.period());
        let late = |player: &Player| player.awaited && player.upto < turn;
        let shifted = match self.header.settings.patience {
            Patience::Turns(turns) if now >= due + period * turns.into() => false,
            _ if self.players.iter().any(late) => {
                self.held = true;
                return false;
            }
            patience => self.held && patience == Patience::Unlimited,
        };
        let earliest = now.saturating_sub(period * (MAX_CATCH_UP_TURNS + u32::from(MAX_DELAY)));
        (self.due, self.held) = (Some(if shifted { now } else { due.max(earliest) } + period), false);

        let mut commands = Vec::new();
        for player in &mut self.players {
            player.awaited &= !late(player);
            let mut budget = MAX_SEAT_BYTES_PER_TURN;
            while let Some((_, command)) =
                player.queue.pop_front_if(|(intended, command)| *intended <= turn && weight(&command.bytes) <= budget)
            {
                budget -= weight(&command.bytes);
                player.queued -= weight(&command.bytes);
                commands.push(command);
            }
            if let Some(link) = player.link
                && let Some((since, lateness)) = player.timing.take_if(|_| turn.is_multiple_of(TIMING_TURNS))
            {
                links.send(link, &Down::Timing { since, lateness });
            }
        }
        self.append(Entry::Turn(commands), links);
        true
    }

    fn report(&mut self, seat: Seat, turn: u64, print: Print, links: &mut Links) {
        let (settings, player) = (&self.header.settings, &mut self.players[seat.index()]);
        player.reported = Some(turn);
        // About a second: a print is a round trip old when it arrives.
        let near = u64::from(1_000_000 / settings.turn_micros.max(1)).max(TIMING_TURNS);
        match self.jury.report(seat, turn, print) {
            Ok(matches) => {
                player.awaited |= matches && turn + near >= self.ledger.turn && player.upto >= self.ledger.turn
            }
            Err(desync) => self.halt(desync, links),
        }
    }

    fn judge(&mut self, links: &mut Links) {
        let voters = self.players.iter().filter(|player| player.plays());
        let complete = voters.map(|player| player.reported).min().unwrap_or(Some(u64::MAX));
        let complete =
            complete.max(self.ledger.turn.checked_sub(PRINT_WINDOW).filter(|_| self.ledger.entries > PRINT_WINDOW));
        while let Some(verdict) = complete.filter(|_| !self.halted).and_then(|complete| self.jury.judge(complete)) {
            match verdict {
                Ok((turn, print)) => self.journal(&Record::Print(turn, print), links),
                Err(desync) => self.halt(desync, links),
            }
        }
    }

    fn halt(&mut self, desync: Desync, links: &mut Links) {
        if !std::mem::replace(&mut self.halted, true) {
            self.journal(&Record::Desync(desync.clone()), links);
            links.broadcast(self.players.iter().filter_map(|player| player.link), &Down::Desync(desync.clone()));
            links.actions.push_back(Action::Desync(desync));
        }
    }

    fn hand_to_ai(&mut self, seat: Seat, links: &mut Links) {
        let player = &mut self.players[seat.index()];
        (player.awaited, player.queue, player.queued) = (false, VecDeque::new(), 0);
        if self.ledger.seats[seat.index()].holder == Holder::Player && !self.halted {
            self.append(Entry::Seat(SeatChange { seat, holder: Holder::Ai }), links);
        }
    }

    fn append(&mut self, entry: Entry, links: &mut Links) {
        self.ledger.append(&entry).expect("the room makes only entries that can follow");
        self.journal(&Record::Entry(entry.clone()), links);
        let unproven = self.jury.agreed().map(|agreed| (self.ledger.turn - agreed).try_into().unwrap_or(u32::MAX));
        let players = self.players.iter().filter(|player| player.plays()).filter_map(|player| player.link);
        links.broadcast(players, &Down::Entry { entry, check: wire::check(self.ledger.chain), unproven });
    }

    fn journal(&mut self, record: &Record, links: &mut Links) {
        let mut bytes = Vec::new();
        self.writer.record(record, &mut bytes).expect("the budgets keep a record small");
        match links.actions.back_mut() {
            Some(Action::Journal(earlier)) => earlier.append(&mut bytes),
            _ => links.actions.push_back(Action::Journal(bytes)),
        }
    }
}
