//! Bases: income and training.

use phalanx_core::*;

use crate::{Balance, Event, Kind, Skirmish, Stance, Unit, island::Ground, orders::room_for, tuning::Tuning};

/// A seat's home. It covers two tiles by two.
#[derive(Row)]
pub struct Base {
    /// Its middle.
    pub pos: Vec2,
    /// The damage that it can still take; 0 once it is destroyed.
    pub hp: i32,
    /// What its seat can spend.
    pub gold: u32,
    /// How many units its seat has.
    pub army: u32,
    /// Where new squads gather.
    pub rally: Vec2,
    /// The turns that the first squad in its queue has trained.
    pub progress: u16,
    /// Where its last shot landed.
    pub aim: Vec2,
    /// Turns until it can shoot again.
    pub reload: u8,
}

impl Base {
    pub(crate) fn new(home: Vec2, army: u32, ground: Ground<'_>, balance: &Balance) -> Self {
        let pos = home * ground.tile;
        let rally = Self::yard(pos, ground);
        Self { pos, hp: balance.base_hp, gold: balance.gold, army, rally, progress: 0, aim: pos, reload: 0 }
    }

    /// The open ground in front of the base at `pos`.
    pub(crate) fn yard(pos: Vec2, ground: Ground<'_>) -> Vec2 {
        pos.towards(ground.middle(), Fix32::int(3 * ground.tile))
    }
}

impl Skirmish {
    pub(crate) fn run_bases(&mut self, turn: &mut Turn<Event>) {
        if self.outcome().is_some() {
            return;
        }
        for owner in self.standing().collect::<Vec<_>>() {
            let row = owner.index();
            self.bases.gold[row] = self.bases.gold[row].saturating_add(self.balance.income);
            self.send_waves(owner, turn);
            let Some(&kind) = self.queues.get(&owner).and_then(|queue| queue.front()) else { continue };
            self.bases.progress[row] += 1;
            if self.bases.progress[row] >= self.balance.of(kind).training {
                self.bases.progress[row] = 0;
                self.queues.get_or_insert_with(owner, Default::default).pop_front();
                self.release_squad(owner, kind, turn.dice("squads").of(owner));
                turn.emit(Event::Trained { owner, kind });
            }
        }
    }

    /// Releases the free squads that packs set for this turn, in the order of their waves' names.
    fn send_waves(&mut self, owner: Seat, turn: &mut Turn<Event>) {
        let (now, waves) = (turn.number(), &turn.packs().data::<Tuning>().waves);
        let squads =
            waves.values().filter(|wave| wave.turn == now).flat_map(|wave| (0..wave.squads).map(|_| wave.kind));
        let queued = self.queues.get(&owner).map_or(0, |queue| queue.len() as u32);
        for (kind, count) in squads.zip(0..) {
            if self.bases.army[owner.index()] + (queued + 1) * self.balance.squad > self.balance.army_limit {
                return;
            }
            self.release_squad(owner, kind, turn.dice("waves").of(u32::from(owner.0) << 16 | count));
            turn.emit(Event::Trained { owner, kind });
        }
    }

    fn release_squad(&mut self, owner: Seat, kind: Kind, mut rolls: Rolls) {
        let (base, balance) = (self.bases.at(owner.index()), &*self.balance);
        let ground = Ground::new(&self.tiles, balance.tile);
        let (gate, room) = (base.pos.towards(ground.middle(), Fix32::int(2 * ground.tile)), room_for(balance.squad));
        self.units.extend((0..balance.squad).map(|_| {
            let offset = rolls.angle().direction() * (room * rolls.fraction().sqrt());
            let beside = |point: Vec2| if ground.is_open(point + offset) { point + offset } else { point };
            let (stance, goal, way) = (Stance::Attack, beside(base.rally), ground.cell(base.rally));
            Unit { stance, goal, way, room, ..Unit::new(owner, kind, beside(gate), balance) }
        }));
        self.bases.army[owner.index()] += balance.squad;
    }
}
