//! What a bot tells the person watching, on standard error.

use phalanx_core::{Holder, Seat, Simulation};
use phalanx_netcode::{
    Client, Entry, Event, Progress, Repair,
    wire::{Status, Talk},
};

use crate::output::note;

#[derive(Default)]
pub struct News {
    /// The last line, which is not repeated.
    last: String,
}

impl News {
    pub fn tell(&mut self, event: &Event, client: &Client<impl Simulation>) {
        if let Some(line) = describe(event, client).filter(|line| *line != self.last) {
            // Other people's text must not steer the terminal.
            note(line.replace(char::is_control, " "));
            self.last = line;
        }
    }
}

fn describe(event: &Event, client: &Client<impl Simulation>) -> Option<String> {
    let name = |seat: Seat| match client.ledger().and_then(|ledger| ledger.seats.get(seat.index())) {
        Some(record) if !record.name.is_empty() => format!("seat {seat} ({})", record.name),
        _ => format!("seat {seat}"),
    };
    // In tenths, so that a long join takes ten lines.
    let share = |done: u64, all: u64| 10 * (10 * u128::from(done) / u128::from(all.max(1)));
    Some(match event {
        Event::Lobby(lobby) => {
            let filled = lobby.seats.iter().filter(|seat| seat.name.is_some() || seat.holder != Holder::Player).count();
            format!("{filled} of {} seats are filled", lobby.seats.len())
        }
        Event::Waiting(waiting) if waiting.needs_confirmation => {
            "most seats have not come to this relay; --confirm-fork would go on without them".into()
        }
        Event::Waiting(waiting) => {
            let missing: String =
                waiting.missing.iter().map(|(seat, name)| format!("; waiting for seat {seat} ({name})")).collect();
            format!("the match is resuming{missing}").replace(" ()", "")
        }
        Event::Progress(Progress::Snapshot(done, all)) => {
            format!("fetching a snapshot of {all} bytes: {}%", share(*done, *all))
        }
        Event::Progress(Progress::CatchUp(turn, newest)) if turn == newest => format!("caught up with turn {newest}"),
        Event::Progress(Progress::CatchUp(_, newest)) => format!("catching up with turn {newest}"),
        Event::Started => format!(
            "{} after turn {}",
            client.seat().map_or("observing".into(), |seat| format!("playing seat {seat}")),
            client.turn()?
        ),
        Event::Entry(Entry::Seat(change)) => match change.holder {
            Holder::Player => format!("{} is played", name(change.seat)),
            Holder::Ai => format!("the AI takes {}", name(change.seat)),
            Holder::Empty => format!("{} is empty", name(change.seat)),
        },
        Event::Entry(Entry::Pause(Some(pause))) => format!("{} paused the match", name(pause.by)),
        Event::Entry(Entry::Pause(None)) => "the pause was lifted".into(),
        Event::Entry(Entry::Hold(Some(reason))) => format!("the relay holds the match: {reason}"),
        Event::Entry(Entry::Hold(None)) => "the relay lets the match go on".into(),
        Event::Entry(Entry::Host(seat)) => format!("{} is the host", name(*seat)),
        Event::Status(Status { holding, behind, away, .. }) => {
            let away = away
                .iter()
                .map(|&(seat, millis)| format!("waiting up to {} s for {}", millis.div_ceil(1000), name(seat)));
            let holding = holding.iter().map(|&seat| format!("{} holds up the turns", name(seat)));
            let behind = behind.iter().map(|&seat| format!("{} is behind", name(seat)));
            Some(away.chain(holding).chain(behind).collect::<Vec<_>>().join("; ")).filter(|line| !line.is_empty())?
        }
        Event::Said(said) => {
            if let Talk::Chat(text) = &said.talk {
                format!("{}: {text}", said.name)
            } else {
                return None;
            }
        }
        Event::Desync(desync) if !desync.halted => desync.to_string(),
        Event::Repair(Repair::Locating(turn)) => {
            format!("this client's print of turn {turn} is wrong; looking for the field")
        }
        Event::Repair(Repair::Patching(pieces)) => format!("fetching the pieces that differ: {pieces}"),
        Event::Repair(Repair::Rejoining) => "pieces will not do, so this client joins again by snapshot".into(),
        Event::Repair(Repair::Done(turn)) => format!("repaired as of turn {turn}"),
        Event::Report(report) => format!("{report}; the relay keeps the report {}", report.name()),
        Event::Notice(text) => text.clone(),
        Event::Reconnecting(why) => format!("reconnecting: {why}"),
        Event::Reconnected => "reconnected".into(),
        Event::Diverged => "the match went on from an earlier turn than this client had seen, so it joins anew".into(),
        _ => return None,
    })
}
