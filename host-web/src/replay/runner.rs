//! A world that moves through a file, and the worlds that are kept so that it gets anywhere quickly.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Retention, Simulation};
use phalanx_netcode::file::{Playhead, ReplayError, Replayed, Timeline};

use crate::clock::now;

/// The playing time between two kept worlds, and so about the longest that a seek takes, until memory runs short.
const SPACING: Duration = Duration::from_millis(40);

/// Playing takes at least this many times as long as keeping worlds does.
const PLAY_PER_KEEP: u32 = 4;

/// The bytes of all kept worlds. Beyond that, every other one goes. It leaves room for the game on a phone.
const MAX_KEPT_BYTES: usize = 192 << 20;

/// The turns that can be stepped back with no loading at all.
const CHECKPOINTS: Retention = Retention { turns: 64, bytes: 32 << 20 };

/// Worlds from along the file, in the order of their turns.
pub(super) struct Kept {
    worlds: Vec<(Playhead, Vec<u8>)>,
    spacing: Duration,
}

impl Kept {
    pub fn new() -> Self {
        Self { worlds: Vec::new(), spacing: SPACING }
    }

    /// How many lie at or before a turn.
    fn up_to(&self, turn: u64) -> usize {
        self.worlds.partition_point(|(head, _)| head.turn() <= turn)
    }

    fn before(&self, turn: u64) -> Option<&(Playhead, Vec<u8>)> {
        self.worlds[..self.up_to(turn)].last()
    }

    fn add(&mut self, head: Playhead, world: Vec<u8>) {
        self.worlds.insert(self.up_to(head.turn()), (head, world));
        while self.worlds.iter().map(|(_, world)| world.len()).sum::<usize>() > MAX_KEPT_BYTES {
            let mut keep = true;
            self.worlds.retain(|_| {
                keep = !keep;
                keep
            });
            self.spacing *= 2;
        }
    }
}

pub(super) struct Runner {
    pub world: Box<dyn Simulation>,
    pub head: Playhead,
    /// The playing time since the last world that a seek can start from.
    spent: Duration,
    /// The playheads of the turns that checkpoints may reach; none if it keeps no checkpoints.
    recent: Option<VecDeque<Playhead>>,
}

impl Runner {
    /// A runner that goes only forward. It has no world until it [approaches](Self::approach) a turn.
    pub fn new(world: Box<dyn Simulation>, head: Playhead) -> Self {
        Self { world, head, spent: Duration::ZERO, recent: None }
    }

    pub fn with_checkpoints(mut self) -> Result<Self, ReplayError> {
        self.world.keep_checkpoints(CHECKPOINTS)?;
        Ok(Self { recent: Some(VecDeque::new()), ..self })
    }

    /// Gets as near to a turn as it can without playing: by a checkpoint, a kept world or one of the file's.
    pub fn approach(&mut self, file: &Timeline<'_>, kept: &Kept, turn: u64) -> Result<(), ReplayError> {
        let from = self.head.turn();
        if let Some(recent) = &mut self.recent
            && let Some(index) = recent.iter().position(|head| head.turn() == turn)
            && self.world.restore(turn).is_ok()
        {
            self.head = recent[index].clone();
            recent.truncate(index);
            return Ok(());
        }
        if let Some((head, world)) = kept.before(turn)
            && !(head.turn()..=turn).contains(&from)
            && !file.landmarks().any(|landmark| (head.turn()..=turn).contains(&landmark.turn))
        {
            self.world.load(world)?;
            self.head = head.clone();
        }
        self.head.approach(file, &mut *self.world, turn)?;
        if self.head.turn() != from {
            self.spent = Duration::ZERO;
            self.recent.iter_mut().for_each(VecDeque::clear);
        }
        Ok(())
    }

    /// Plays the next turn, and keeps its world if it is time to.
    pub fn step(&mut self, file: &Timeline<'_>, kept: &mut Kept) -> Result<Option<Replayed>, ReplayError> {
        if let Some(recent) = &mut self.recent {
            recent.drain(..recent.len().saturating_sub(CHECKPOINTS.turns as usize));
            recent.push_back(self.head.clone());
        }
        let began = now();
        let replayed = self.head.step(file, &mut *self.world)?;
        let (turn, played) = (self.head.turn(), now());
        self.spent += played - began;
        if file.landmark(turn).is_some() || kept.before(turn).is_some_and(|(head, _)| head.turn() == turn) {
            self.spent = Duration::ZERO;
        } else if self.spent > kept.spacing {
            let world = self.world.save(turn)?;
            (self.spent, kept.spacing) = (Duration::ZERO, kept.spacing.max((now() - played) * PLAY_PER_KEEP));
            kept.add(self.head.clone(), world);
        }
        Ok(replayed)
    }
}
