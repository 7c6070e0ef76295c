//! A client's bulk lane: fetching a snapshot or a repair's pieces, and supplying what the room wants.

use std::{sync::Arc, time::Duration};

use phalanx_core::{Portable, Print, Simulation};

use super::{Client, ClientError, Event, Lane, Progress, Transmit, hello};
use crate::{
    Digest, Header, Ledger, bulk,
    limits::{CREDIT_PIECES, MAX_BAD_SNAPSHOTS, PIECE_BYTES},
    wire::{Cargo, Down, Up, Want},
};

pub(super) struct Transfer {
    job: Job,
    pub heard: Duration,
}

enum Job {
    Fetch(Box<Fetch>),
    Supply { cargo: Cargo, bytes: Arc<[u8]>, sent: usize, credit: u32 },
}

pub(super) type Load = (Cargo, Arc<[u8]>);

struct Fetch {
    /// None for the pieces of a repair.
    world: Option<World>,
    len: u64,
    bytes: Vec<u8>,
}

/// What a snapshot is said to be.
pub(super) struct World {
    pub header: Header,
    pub ledger: Ledger,
    pub print: Print,
}

impl<S: Simulation> Client<S> {
    pub(super) fn fetch_world(&mut self, now: Duration, world: World, len: u64) {
        self.events.push_back(Event::Progress(Progress::Snapshot(0, len)));
        self.begin_transfer(now, Job::Fetch(Box::new(Fetch { world: Some(world), len, bytes: Vec::new() })));
    }

    pub(super) fn fetch_pieces(&mut self, now: Duration, len: u64) {
        self.begin_transfer(now, Job::Fetch(Box::new(Fetch { world: None, len, bytes: Vec::new() })));
    }

    fn begin_transfer(&mut self, now: Duration, job: Job) {
        self.end_transfer();
        self.transfer = Some(Transfer { job, heard: now });
        self.outbox.push_back(Transmit::Connect(Lane::Bulk, self.dial.relay().into()));
    }

    pub(super) fn end_transfer(&mut self) {
        if self.transfer.take().is_some() {
            self.outbox.retain(|transmit| {
                !matches!(transmit, Transmit::Connect(Lane::Bulk, _) | Transmit::Send(Lane::Bulk, _))
            });
            self.outbox.push_back(Transmit::Close(Lane::Bulk));
        }
    }

    /// Whether the relay has asked for a module or pack, and not yet got it.
    pub(super) fn owes_assets(&self) -> bool {
        matches!(self.transfer, Some(Transfer { job: Job::Supply { cargo: Cargo::Asset(_), .. }, .. }))
            || self.wanted.iter().any(|want| matches!(want, Want::Asset(_)))
    }

    /// Starts on the next thing that the room wants and the client can give.
    pub(super) fn supply_next(&mut self, now: Duration) -> Result<(), ClientError> {
        while self.transfer.is_none() {
            // Only a turn whose prints are compared can be vouched for.
            let replica = self.replica.as_ref().filter(|_| !self.cases.is_odd());
            let printed = replica.is_some_and(|replica| replica.printed.0 == replica.played.turn);
            let mut ready = |want: &Want| match *want {
                Want::World(turn) => printed || replica.is_some_and(|it| it.holds(&mut self.simulation, turn)),
                want => printed || want != Want::Snapshot,
            };
            let load = match (self.loads.pop_front(), self.wanted.iter().position(&mut ready)) {
                (None, None) => break,
                (None, Some(index)) => {
                    let want = self.wanted.remove(index);
                    self.cargo(want)?
                }
                (load, _) => load,
            };
            if let Some((cargo, bytes)) = load {
                self.begin_transfer(now, Job::Supply { cargo, bytes, sent: 0, credit: 0 });
            }
        }
        Ok(())
    }

    fn cargo(&mut self, want: Want) -> Result<Option<Load>, ClientError> {
        Ok(match (want, &self.replica) {
            (Want::Asset(digest), _) => self
                .config
                .assets
                .iter()
                .find(|asset| Digest::of(asset) == digest)
                .map(|asset| (Cargo::Asset(digest), asset.clone())),
            (Want::Snapshot | Want::World(_), Some(replica)) => {
                let turn = match want {
                    Want::World(turn) if replica.holds(&mut self.simulation, turn) => turn,
                    _ => replica.played.turn,
                };
                let (entries, print, bytes) = replica.world(&mut self.simulation, turn)?;
                Some((Cargo::Snapshot(entries, print), bytes.into()))
            }
            (Want::History(after), Some(replica)) => {
                let after = after.filter(|after| replica.log.holds(after) == Some(true));
                Some(match after.and_then(|after| replica.log.after(after.entries)) {
                    Some(tail) => (Cargo::Tail, Vec::from_iter(tail.map(|kept| kept.entry())).to_bytes().into()),
                    None => (Cargo::Save, [replica.lead_up(), replica.save(&mut self.simulation)?].concat().into()),
                })
            }
            _ => None,
        })
    }

    pub(super) fn bulk_opened(&mut self) {
        let messages = match self.transfer.as_ref().map(|transfer| &transfer.job) {
            Some(Job::Fetch(_)) => vec![hello(), Up::Fetch(self.config.token), Up::Credit(CREDIT_PIECES)],
            Some(Job::Supply { cargo, bytes, .. }) => {
                vec![hello(), Up::Supply(self.config.token, *cargo, bytes.len() as u64)]
            }
            None => Vec::new(),
        };
        messages.iter().for_each(|message| self.transmit(Lane::Bulk, message));
    }

    /// The next piece that the credit allows. It is compressed only now, between turns.
    pub(super) fn next_piece(&mut self) -> Option<Up> {
        let Job::Supply { bytes, sent, credit: credit @ 1.., .. } = &mut self.transfer.as_mut()?.job else {
            return None;
        };
        let piece = bytes[*sent..].chunks(PIECE_BYTES).next()?;
        (*sent, *credit) = (*sent + piece.len(), *credit - 1);
        Some(Up::Piece(bulk::pack(piece)))
    }

    pub(super) fn bulk_message(&mut self, now: Duration, message: Down) -> Result<(), ClientError> {
        let Some(transfer) = &mut self.transfer else { return Ok(()) };
        transfer.heard = now;
        match (message, &mut transfer.job) {
            (Down::Credit(more), Job::Supply { credit, .. }) => *credit = credit.saturating_add(more),
            (Down::Piece(piece), Job::Fetch(fetch)) => {
                self.cases.count_patch(if fetch.world.is_none() { piece.len() } else { 0 });
                if bulk::unpack(&piece, fetch.len, &mut fetch.bytes).is_none() {
                    let Some(entries) = fetch.world.as_ref().map(|world| world.ledger.entries) else {
                        self.bulk_closed(now, "the pieces do not unpack");
                        return Ok(());
                    };
                    return self.reject_snapshot(entries, "it does not unpack".into());
                }
                let (received, len, is_world) = (fetch.bytes.len(), fetch.len, fetch.world.is_some());
                if let Some(credit) = bulk::credit_after(received.div_ceil(PIECE_BYTES)) {
                    self.transmit(Lane::Bulk, &Up::Credit(credit));
                    self.events.extend(is_world.then_some(Event::Progress(Progress::Snapshot(received as u64, len))));
                }
            }
            (Down::Denied(crate::Denial { reason, .. }) | Down::Retry(reason), _) => self.bulk_closed(now, &reason),
            _ => {}
        }
        Ok(())
    }

    /// The room closes the lane when it has all of a supply. If that failed, it will ask again.
    pub(super) fn bulk_closed(&mut self, now: Duration, why: &str) {
        match self.transfer.as_ref().map(|transfer| &transfer.job) {
            Some(Job::Fetch(fetch)) if fetch.bytes.len() as u64 == fetch.len => {}
            Some(Job::Fetch(fetch)) if fetch.world.is_none() => {
                self.end_transfer();
                self.cases.fetched(None);
            }
            Some(Job::Fetch(_)) => self.lose(now, format!("the snapshot's download broke off: {why}")),
            _ => self.end_transfer(),
        }
    }

    /// Loads a snapshot that has all arrived, and checks its print.
    pub(super) fn load_if_fetched(&mut self) -> Result<(), ClientError> {
        let whole = |transfer: &mut Transfer| matches!(&transfer.job, Job::Fetch(fetch) if fetch.bytes.len() as u64 == fetch.len);
        let Some(Transfer { job: Job::Fetch(fetch), .. }) = self.transfer.take_if(whole) else { return Ok(()) };
        self.outbox.push_back(Transmit::Close(Lane::Bulk));
        let Fetch { world, bytes, .. } = *fetch;
        let Some(World { header, ledger, print }) = world else {
            self.cases.fetched(Some(bytes));
            return Ok(());
        };
        match self.simulation.load(&bytes).and_then(|turn| Ok((turn, self.simulation.print(turn)?))) {
            Ok(found) if found == (ledger.turn, print) => {
                self.adopt(header, ledger, print, Some(&bytes)).map(|()| self.ready())
            }
            Ok((turn, found)) => {
                // The world that this client had is gone.
                self.drop_world();
                self.reject_snapshot(
                    ledger.entries,
                    format!("it has the print {found} of turn {turn}, not {print} of turn {}", ledger.turn),
                )
            }
            Err(phalanx_core::Fault::Snapshot(why)) => self.reject_snapshot(ledger.entries, why),
            Err(fault) => Err(fault.into()),
        }
    }

    fn reject_snapshot(&mut self, entries: u64, why: String) -> Result<(), ClientError> {
        self.end_transfer();
        // A room with no seat to ask goes back through its journal, which comes to an end by itself.
        let (count, last) = self.bad_snapshots;
        self.bad_snapshots = (count + u32::from(entries >= last), entries);
        if self.bad_snapshots.0 == MAX_BAD_SNAPSHOTS {
            return Err(ClientError::Snapshot(why));
        }
        self.events.push_back(Event::Notice(format!("a snapshot was bad, so another is fetched: {why}")));
        self.transmit(Lane::Turns, &Up::BadSnapshot);
        Ok(())
    }
}
