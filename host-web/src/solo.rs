//! A match with no room: the Worker seals the turns itself. It writes the stream that a room would, so its saves go on
//! on a relay, and its recordings are replays like any other.

use std::{mem::take, time::Duration};

use phalanx_core::{Holder, Retention, Seat, SeatChange, Setup, Simulation};
use phalanx_netcode::{
    Claim, Command, Entry, GameId, Header, Ledger, MatchId, Pause, SendError, Settings, Speed,
    file::{Record, Snapshot, Writer, write_save},
    limits::{COMMAND_OVERHEAD, MAX_COMMAND_BYTES, MAX_SEAT_BYTES_PER_TURN, check_name},
    wire::Control,
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use crate::{
    Outcome,
    clock::{not_long_ago, now},
    driver::{Next, Play},
    js::ToJs,
    messages,
    options::{self, field},
    page::Page,
    recording::Recording,
    view::Shown,
};

pub(crate) struct Solo {
    world: Box<dyn Simulation>,
    header: Header,
    seat: Seat,
    ledger: Ledger,
    /// The ledger right after the last turn, and the entries since. A save is made of them.
    settled: Ledger,
    open: Vec<Entry>,
    /// The commands for the next turn.
    pending: Vec<Command>,
    /// When the last turn was due.
    sealed: Duration,
    writer: Writer,
    recording: Recording,
    leaving: bool,
}

/// A setup in which the AI has every seat but the player's.
fn setup(page: &Page, world: &mut dyn Simulation, seat: Seat, options: &Value) -> Outcome<Setup> {
    let mut setup = options::setup(options, &page.game)?;
    let (offered, chosen) = (world.seat_options(&setup)?, options::map::<i64>(options, "options")?);
    for (name, value) in &chosen {
        if !offered.iter().any(|option| option.name == *name && (option.min..=option.max).contains(value)) {
            return Err(format!("the option \"{name}\" cannot be {value}").into());
        }
    }
    setup.seats.iter_mut().for_each(|info| info.holder = Holder::Ai);
    let own = setup.seats.get_mut(seat.index()).ok_or(format!("there is no seat {seat}"))?;
    (own.holder, own.options) = (Holder::Player, chosen);
    Ok(setup)
}

impl Solo {
    pub fn new(
        page: &mut Page,
        mut world: Box<dyn Simulation>,
        game: GameId,
        options: &Value,
        save: Option<&[u8]>,
    ) -> Outcome<Self> {
        let save = save.map(options::open_save).transpose()?;
        let saved_host = save.as_ref().and_then(|save| save.ledger().host);
        let (seat, (token, session)) =
            (field(options, "seat")?.or(saved_host).unwrap_or_default(), options::identity(options)?);
        let name = field::<String>(options, "name")?.unwrap_or("player".into());
        check_name("a player's name", &name)?;
        let claim = Claim { seat, name, token: token.digest(), session };

        let mut header = match &save {
            Some(save) => save.header().clone(),
            None => Header::offline(game.clone(), setup(page, &mut *world, seat, options)?),
        };
        (header.id, header.room, header.locked) = (MatchId(session.to_le_bytes()), "solo".into(), false);
        let ledger = if let Some(save) = &save {
            let Speed { turn_micros, cap_micros, .. } = save.ledger().speed;
            (header.settings.turn_micros, header.settings.cap_micros) = (turn_micros, cap_micros);
            header.settings = options::settings(options, header.settings)?;
            save.replay(&game, &mut *world)?
        } else {
            header.settings = options::settings(options, Settings::default())?;
            (header.claims, header.host) = (vec![claim.clone()], Some(seat));
            world.start(&header.setup).map(|()| Ledger::new(&header))?
        };

        let (mut bytes, record) = (Vec::new(), field(options, "record")?.unwrap_or(true));
        let (writer, mut recording) = (Writer::begin(&header, &mut bytes)?, Recording::new(record));
        recording.append(page, &bytes);
        let (settled, open, pending, sealed) = (ledger.clone(), Vec::new(), Vec::new(), now());
        let mut solo =
            Self { world, header, seat, ledger, settled, open, pending, sealed, writer, recording, leaving: false };
        if let Some(save) = save {
            let first = Record::Rebase(solo.snapshot()?);
            solo.record(page, &first)?;
            save.open_entries().into_iter().try_for_each(|entry| solo.append(page, entry))?;
            solo.take_over(claim)?.into_iter().try_for_each(|entry| solo.append(page, entry))?;
        }
        page.tell("start", messages::start(&solo.header, solo.ledger.turn, Some(seat), messages::room(&solo.ledger)));
        Ok(solo)
    }

    /// The entries that give a save's seat to the player, and those of other players to the AI.
    fn take_over(&self, claim: Claim) -> Outcome<Vec<Entry>> {
        let (own, ledger, settings) = (self.seat, &self.ledger, &self.header.settings);
        ledger.seats.get(own.index()).ok_or(format!("there is no seat {own}"))?;
        let speed = Speed { turn_micros: settings.turn_micros, cap_micros: settings.cap_micros, ..ledger.speed };
        let mut entries = vec![Entry::Claim(claim), Entry::Host(own), Entry::Pause(None), Entry::Speed(speed)];
        for (seat, record) in ledger.each_seat() {
            entries.extend(record.away.then_some(Entry::Away(seat, false)));
            entries.extend((seat != own && record.is_reserved()).then_some(Entry::Release(seat)));
            if (seat == own) != (record.holder == Holder::Player) {
                // Whoever takes over wants the seat as it stands, not a newcomer's fresh start.
                entries.push(Entry::Seat(if seat == own {
                    SeatChange::back(seat)
                } else {
                    SeatChange::new(seat, Holder::Ai)
                }));
            }
        }
        Ok(entries)
    }

    fn snapshot(&mut self) -> Outcome<Snapshot> {
        let turn = self.settled.turn;
        Ok(Snapshot::pack(self.settled.clone(), self.world.print(turn)?, &self.world.save(turn)?))
    }

    fn record(&mut self, page: &mut Page, record: &Record) -> Outcome {
        let mut bytes = Vec::new();
        self.writer.record(record, &mut bytes)?;
        self.recording.append(page, &bytes);
        Ok(())
    }

    fn append(&mut self, page: &mut Page, entry: Entry) -> Outcome {
        self.ledger.append(&entry)?;
        if matches!(entry, Entry::Early(_)) {
            // The world of the last turn must stay within reach, for a save.
            self.world.keep_checkpoints(Retention::turns(1))?;
            page.view.changed = true;
        }
        let stepped = entry.play(&mut *self.world, |command, refusal| {
            if command.seat == self.seat {
                page.tell("refused", object! { sequence: command.sequence, reason: &*refusal.0 });
            }
        })?;
        self.record(page, &Record::Entry(entry.clone()))?;
        let Some(stepped) = stepped else {
            self.open.push(entry);
            return Ok(());
        };
        if !take(&mut self.open).is_empty() {
            self.world.keep_checkpoints(Retention::default())?;
        }
        self.settled.clone_from(&self.ledger);
        let compared = stepped.turn.is_multiple_of(self.header.settings.print_every.into());
        let print = compared.then(|| self.world.print(stepped.turn)).transpose()?;
        print.map(|print| self.record(page, &Record::Print(stepped.turn, print))).transpose()?;
        page.tell_turn(&stepped, print, entry.commands())?;
        if stepped.caps_speed != self.ledger.speed.capped {
            self.steer(page, Control::Capped(stepped.caps_speed))?;
        }
        Ok(())
    }

    fn steer(&mut self, page: &mut Page, control: Control) -> Outcome {
        let speed = self.ledger.speed;
        let entry = match control {
            Control::Pause(on) if on == self.ledger.is_paused() => return Ok(()),
            Control::Pause(on) => {
                self.sealed = now();
                Entry::Pause(on.then_some(Pause { by: self.seat, by_host: true }))
            }
            Control::Speed(turn_micros) => Entry::Speed(Speed { turn_micros, ..speed }),
            Control::Cap(cap_micros) => Entry::Speed(Speed { cap_micros, ..speed }),
            Control::Capped(capped) => Entry::Speed(Speed { capped, ..speed }),
            _ => return Err("a solo match has no lobby and no other players".into()),
        };
        self.append(page, entry)?;
        page.tell("room", messages::room(&self.ledger));
        Ok(())
    }

    fn send(&mut self, bytes: Vec<u8>) -> Result<u64, SendError> {
        let waiting: usize = self.pending.iter().map(|command| command.bytes.len() + COMMAND_OVERHEAD).sum();
        if bytes.len() > MAX_COMMAND_BYTES {
            return Err(SendError::TooLarge(bytes.len(), MAX_COMMAND_BYTES));
        } else if waiting + bytes.len() + COMMAND_OVERHEAD > MAX_SEAT_BYTES_PER_TURN {
            return Err(SendError::Backlog);
        }
        let sequence = self.ledger.seats[self.seat.index()].accepted + self.pending.len() as u64 + 1;
        self.pending.push(Command { seat: self.seat, sequence, bytes });
        Ok(sequence)
    }
}

impl Play for Solo {
    fn work(&mut self, page: &mut Page, until: Duration) -> Outcome<Next> {
        if self.leaving {
            page.tell("left", object! { agreed: JsValue::NULL });
            return Ok(Next::Never);
        }
        if self.ledger.is_paused() || self.header.settings.turn_based {
            if !self.pending.is_empty() {
                let entry = if self.ledger.is_paused() { Entry::Early } else { Entry::Turn }(take(&mut self.pending));
                self.sealed = now();
                self.append(page, entry)?;
            }
            if self.ledger.is_paused() || !self.world.is_busy()? {
                return Ok(Next::Idle);
            }
            if now() >= self.sealed + self.ledger.speed.period() {
                self.sealed = now();
                self.append(page, Entry::Turn(Vec::new()))?;
            }
            return Ok(Next::At(self.sealed + self.ledger.speed.period()));
        }
        while now() < until {
            let due = self.sealed + self.ledger.speed.period();
            if now() < due {
                return Ok(Next::At(due));
            }
            self.sealed = not_long_ago(due);
            let entry = Entry::Turn(take(&mut self.pending));
            self.append(page, entry)?;
        }
        Ok(Next::Now)
    }

    fn call(&mut self, page: &mut Page, _: f64, name: &str, arguments: &Value) -> Outcome<Option<JsValue>> {
        match name {
            "send" => return Ok(Some(self.send(page.command(arguments)?)?.to_js())),
            "recording" => return self.recording.file(page).map(Some),
            "save" => {
                let snapshot = self.snapshot()?;
                return Ok(Some(page.bytes(&write_save(&self.header, snapshot, self.open.clone())?)));
            }
            "control" => self.steer(page, options::control(arguments)?)?,
            "leave" => self.leaving = true,
            _ => Err(format!("a solo match has no room, and so no `{name}`"))?,
        }
        Ok(Some(JsValue::UNDEFINED))
    }

    fn shown(&self) -> Option<Shown> {
        Some(Shown { turn: self.ledger.turn, predicted: false })
    }

    fn world(&mut self) -> &mut dyn Simulation {
        &mut *self.world
    }

    fn seat(&self) -> Option<Seat> {
        Some(self.seat)
    }
}
