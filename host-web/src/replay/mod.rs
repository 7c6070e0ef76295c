//! A match file, played again. A second instance of the game runs through it in the background, for the timeline's
//! events and for worlds to seek from.

mod marks;
mod runner;

use std::{ops::RangeInclusive, time::Duration};

use phalanx_core::{Seat, Simulation};
use phalanx_netcode::{
    GameId,
    file::{Playhead, ReplayError, Timeline},
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use self::{
    marks::Marks,
    runner::{Kept, Runner},
};
use crate::{
    Outcome,
    clock::{not_long_ago, now},
    driver::{Next, Play},
    js::set,
    messages,
    options::{number, read},
    page::Page,
    view::Shown,
};

/// The length of a turn in a match that had no clock.
const UNCLOCKED: Duration = Duration::from_millis(50);

/// The multiples of the recorded rate at which a replay can play.
const SPEEDS: RangeInclusive<f64> = 0.01..=10_000.0;

/// How often the page hears of the timeline's growth. It redraws it each time.
const TIMELINE_INTERVAL: Duration = Duration::from_millis(200);

pub(crate) struct Replay {
    file: Timeline<'static>,
    /// A playhead that has no world yet.
    unplaced: Playhead,
    /// The file's last turn, or the last before one that cannot be played.
    last: u64,
    runner: Runner,
    /// It goes once it has reached the end.
    scanner: Option<Runner>,
    /// When the page last heard of the timeline.
    told: Duration,
    kept: Kept,
    marks: Marks,
    seek: Option<Seek>,
    playing: bool,
    speed: f64,
    /// When the last turn was due.
    played: Duration,
}

struct Seek {
    turn: u64,
    /// The calls that wait for it.
    calls: Vec<f64>,
    /// Whether it is one step on, which the page hears of as if it were played.
    heard: bool,
}

impl Replay {
    pub fn new(page: &mut Page, mut world: Box<dyn Simulation>, game: &GameId, bytes: Vec<u8>) -> Outcome<Self> {
        let (file, damage) = Timeline::salvage(bytes)?;
        let (first, last, unplaced) = (file.first(), file.last(), file.playhead(game)?);
        let (kept, mut scanner) = (Kept::new(), Runner::new(world.twin()?, unplaced.clone()));
        let mut runner = Runner::new(world, unplaced.clone()).with_checkpoints()?;
        runner.approach(&file, &kept, first)?;
        scanner.approach(&file, &kept, first)?;

        let header = object! { room: file.header().room, module: game.module.to_string() };
        page.tell("file", object! { first, last, header });
        page.tell("timeline", marks::recorded(&page.game, &file)?);
        let flaw = damage.map(|damage| damage.to_string()).or_else(|| {
            (file.cut_off() > 0).then(|| format!("the file is cut off {} bytes into a record", file.cut_off()))
        });
        if let Some(flaw) = flaw {
            page.tell("warning", object! { text: format!("{flaw}; it plays up to turn {last}") });
        }
        let (scanner, marks, zero) = (Some(scanner), Marks::default(), Duration::ZERO);
        let (seek, playing, speed) = (None, false, 1.0);
        let replay =
            Self { file, unplaced, last, runner, scanner, told: zero, kept, marks, seek, playing, speed, played: zero };
        page.tell("start", messages::start(replay.file.header(), first, None, replay.room()));
        Ok(replay)
    }

    fn turn(&self) -> u64 {
        self.runner.head.turn()
    }

    fn period(&self) -> Duration {
        let recorded = Some(self.runner.head.ledger().speed.period()).filter(|period| !period.is_zero());
        Duration::from_micros((recorded.unwrap_or(UNCLOCKED).as_secs_f64() * 1e6 / self.speed) as u64)
    }

    /// The room as it was, but with the pace of the playback.
    fn room(&self) -> JsValue {
        let room = messages::room(self.runner.head.ledger());
        set(&room, "paused", &!self.playing);
        set(&room, "turnMillis", &self.period());
        room
    }

    fn set_playback(&mut self, page: &mut Page, playing: bool, speed: f64) {
        if (playing, speed) != (self.playing, self.speed) {
            (self.playing, self.speed, self.played) = (playing, speed, now());
            page.tell("playback", object! { playing, speed });
            page.tell("room", self.room());
        }
    }

    /// Sets out for a turn, or the nearest that the file holds, in place of any other.
    fn aim(&mut self, turn: u64, call: Option<f64>, heard: bool) {
        let turn = turn.clamp(self.file.first(), self.last);
        let turn = if self.file.holds(turn) { turn } else { self.file.after(turn).unwrap_or(self.last) };
        let earlier = self.seek.take();
        let heard = heard && earlier.is_none();
        let calls = earlier.into_iter().flat_map(|seek| seek.calls).chain(call).collect();
        self.seek = Some(Seek { turn, calls, heard });
    }

    /// Ends the replay after `good`, as the next turn failed or gave another world than it did in the match.
    fn cut_short(&mut self, page: &mut Page, good: u64, error: &ReplayError) {
        if good < self.last {
            self.last = good;
            page.tell("file", object! { last: good });
            page.tell("warning", object! { text: format!("{error}; the file plays up to turn {good}") });
        }
        if self.seek.as_ref().map_or(self.turn(), |seek| seek.turn) > good {
            self.aim(good, None, false);
        }
    }

    fn step(&mut self, page: &mut Page, heard: bool) -> Outcome {
        let good = self.turn();
        match self.runner.step(&self.file, &mut self.kept) {
            Ok(Some(replayed)) if heard => {
                page.view.jumped |= replayed.rebased;
                if replayed.rebased || replayed.entries.len() > 1 {
                    page.tell("room", self.room());
                }
                if let Some((stepped, entry)) = replayed.stepped.zip(replayed.entries.last()) {
                    page.tell_turn(&stepped, replayed.checked, entry.commands())?;
                }
            }
            Ok(_) => {}
            Err(error) => {
                // The instance may have trapped, so another takes its place.
                self.runner = Runner::new(self.runner.world.twin()?, self.unplaced.clone()).with_checkpoints()?;
                self.cut_short(page, good, &error);
                self.aim(good, None, false);
            }
        }
        Ok(())
    }

    fn go_on_seeking(&mut self, page: &mut Page, until: Duration) -> Outcome {
        while let Some(&Seek { turn, heard, .. }) = self.seek.as_ref().filter(|_| now() < until) {
            if !heard {
                self.runner.approach(&self.file, &self.kept, turn)?;
            }
            if self.turn() < turn {
                self.step(page, heard)?;
                continue;
            }
            page.view.jumped |= !heard;
            page.view.requested = true;
            page.tell("room", self.room());
            page.show(&mut *self.runner.world, Shown { turn, predicted: false })?;
            for id in self.seek.take().into_iter().flat_map(|seek| seek.calls) {
                page.tell("reply", object! { id, value: turn });
            }
            self.played = now();
        }
        if let Some(seek) = &self.seek {
            page.tell("progress", object! { stage: "seek", done: self.turn(), total: seek.turn });
        }
        Ok(())
    }

    fn scan(&mut self, page: &mut Page, until: Duration) {
        while let Some(scanner) = self.scanner.as_mut().filter(|_| now() < until) {
            let good = scanner.head.turn();
            match if good < self.last { scanner.step(&self.file, &mut self.kept) } else { Ok(None) } {
                Ok(Some(replayed)) => {
                    replayed.stepped.into_iter().for_each(|stepped| self.marks.note(&page.game, stepped));
                    if now() < self.told + TIMELINE_INTERVAL {
                        continue;
                    }
                    self.marks.tell(page, replayed.turn);
                    self.told = now();
                }
                end => {
                    end.err().inspect(|error| self.cut_short(page, good, error));
                    self.scanner = None;
                    self.marks.tell(page, self.last);
                }
            }
        }
    }
}

impl Play for Replay {
    fn work(&mut self, page: &mut Page, until: Duration) -> Outcome<Next> {
        self.go_on_seeking(page, until)?;
        while self.seek.is_none() && self.playing && now() < until && now() >= self.played + self.period() {
            self.played = not_long_ago(self.played + self.period());
            if self.turn() < self.last {
                self.step(page, true)?;
            }
            if self.turn() >= self.last {
                self.set_playback(page, false, self.speed);
            }
        }
        let due = self.playing.then(|| self.played + self.period());
        if self.seek.is_none() {
            // What is to be seen goes out first.
            page.show(&mut *self.runner.world, Shown { turn: self.runner.head.turn(), predicted: false })?;
            page.flush();
            self.scan(page, due.map_or(until, |due| due.min(until)));
        }
        let busy = self.seek.is_some() || self.scanner.is_some() || due.is_some_and(|due| due <= now());
        Ok(if busy { Next::Now } else { due.map_or(Next::Idle, Next::At) })
    }

    fn call(&mut self, page: &mut Page, id: f64, name: &str, arguments: &Value) -> Outcome<Option<JsValue>> {
        let turn = |name| Outcome::Ok(number(arguments, name)?.ok_or("a turn must be a number")? as u64);
        let aimed = self.seek.as_ref().map_or(self.turn(), |seek| seek.turn);
        match name {
            "history" => return self.marks.history(page, &self.file, turn("from")?, turn("to")?).map(Some),
            "save" => {
                self.runner.approach(&self.file, &self.kept, aimed)?;
                self.runner.head.seek(&self.file, &mut *self.runner.world, aimed)?;
                return Ok(Some(page.bytes(&self.runner.head.save(&self.file, &mut *self.runner.world)?)));
            }
            "seek" => {
                self.aim(turn("turn")?, Some(id), false);
                return Ok(None);
            }
            "step" => {
                let turns = read::<i64>("turns", &arguments["turns"])?;
                let goal = match self.file.ledger(aimed.saturating_add_signed(turns)) {
                    Err(ReplayError::Gap { before, .. }) if turns < 0 => before,
                    _ => aimed.saturating_add_signed(turns),
                };
                self.set_playback(page, false, self.speed);
                self.aim(goal, Some(id), turns == 1);
                return Ok(None);
            }
            "play" => {
                let on = read("on", &arguments["on"])?;
                if on && aimed >= self.last {
                    self.aim(0, None, false);
                }
                self.set_playback(page, on, self.speed);
            }
            "speed" => {
                let speed = number(arguments, "times")?.filter(|times| SPEEDS.contains(times));
                self.set_playback(page, self.playing, speed.ok_or("the speed must be from 0.01 to 10,000")?);
            }
            _ => Err(format!("a replay has no `{name}`"))?,
        }
        Ok(Some(JsValue::UNDEFINED))
    }

    fn shown(&self) -> Option<Shown> {
        self.seek.is_none().then_some(Shown { turn: self.turn(), predicted: false })
    }

    fn world(&mut self) -> &mut dyn Simulation {
        &mut *self.runner.world
    }

    fn seat(&self) -> Option<Seat> {
        None
    }
}
