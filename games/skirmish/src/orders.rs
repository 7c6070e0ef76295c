//! What a seat can ask for, and why it may be refused.

use phalanx_core::*;

use crate::{Kind, Skirmish, Stance, Unit};

/// What a seat can do. A point on blocked ground stands for the nearest open tile.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Order {
    /// Walk to a point, ignoring enemies.
    Move {
        /// Who goes. Those that have died since are left out.
        units: Vec<Id<Unit>>,
        /// Where to.
        to: Vec2,
    },
    /// Walk to a point, fighting whatever is on the way.
    Attack {
        /// Who goes. Those that have died since are left out.
        units: Vec<Id<Unit>>,
        /// Where to.
        to: Vec2,
    },
    /// Pay for a squad, and add it to the base's queue.
    Train(Kind),
    /// Set where new squads gather.
    Rally(Vec2),
}

/// The radius of the disc in which `count` units stand at ease.
pub(crate) fn room_for(count: u32) -> Fix32 {
    Fix32::ratio(count.isqrt() as i32 * 3 + 2, 4)
}

impl Skirmish {
    pub(crate) fn obey(&mut self, seat: Seat, order: Order) -> Result<(), Refusal> {
        self.in_play(seat)?;
        match order {
            Order::Move { units, to } => self.send(seat, &units, to, Stance::Move)?,
            Order::Attack { units, to } => self.send(seat, &units, to, Stance::Attack)?,
            Order::Rally(to) => self.bases.rally[seat.index()] = self.destination(to)?,
            Order::Train(kind) => {
                self.can_train(seat, kind)?;
                self.bases.gold[seat.index()] -= self.balance.of(kind).cost;
                self.queues.get_or_insert_with(seat, Default::default).push_back(kind);
            }
        }
        Ok(())
    }

    pub(crate) fn in_play(&self, seat: Seat) -> Result<(), Refusal> {
        if self.outcome().is_some() {
            return Err("the match is over".into());
        }
        if self.standing().any(|other| other == seat) { Ok(()) } else { Err("your base is destroyed".into()) }
    }

    pub(crate) fn can_train(&self, seat: Seat, kind: Kind) -> Result<(), Refusal> {
        self.in_play(seat)?;
        let (balance, base) = (&*self.balance, self.bases.at(seat.index()));
        let (cost, queued) = (balance.of(kind).cost, self.queues.get(&seat).map_or(0, |queue| queue.len() as u32));
        if base.gold < cost {
            Err(format!("you cannot afford that: it costs {cost} gold, and you have {}", base.gold).into())
        } else if queued >= balance.queue_limit {
            Err(format!("your base already has {queued} squads waiting").into())
        } else if base.army + (queued + 1) * balance.squad > balance.army_limit {
            Err(format!("your army cannot grow past {} units", balance.army_limit).into())
        } else {
            Ok(())
        }
    }

    fn destination(&self, point: Vec2) -> Result<Vec2, Refusal> {
        self.ground().nearest_open(point).ok_or_else(|| "that is off the map".into())
    }

    fn send(&mut self, seat: Seat, ids: &[Id<Unit>], to: Vec2, stance: Stance) -> Result<(), Refusal> {
        let to = self.destination(to)?;
        let mut rows: Vec<_> = ids.iter().filter_map(|&id| self.units.row(id)).collect();
        rows.sort_unstable();
        rows.dedup();
        if rows.is_empty() {
            return Err(if ids.is_empty() { "the order names no units" } else { "those units are dead" }.into());
        }
        if rows.iter().any(|&row| self.units.owner[row] != seat) {
            return Err("those units are not all yours".into());
        }

        // The group keeps its shape, drawn together if it is scattered, so that its units need not cross paths.
        let mean = |of: &dyn Fn(Vec2) -> Fix32| {
            let sum: i64 = rows.iter().map(|&row| i64::from(of(self.units.pos[row]).to_bits())).sum();
            Fix32::from_bits((sum / rows.len() as i64) as i32)
        };
        let centre = Vec2::new(mean(&|pos| pos.x), mean(&|pos| pos.y));
        let room = room_for(rows.len() as u32);
        let shrink = (room * 2 / 3 / mean(&|pos| pos.distance(centre))).min(Fix32::ONE);
        let way = self.ground().cell(to);
        for row in rows {
            let spot = to.towards(to + (self.units.pos[row] - centre) * shrink, room * 3 / 2);
            self.units.goal[row] = if self.ground().is_open(spot) { spot } else { to };
            self.units.way[row] = way;
            self.units.room[row] = room;
            self.units.stance[row] = stance;
            self.units.target[row] = Id::NONE;
        }
        Ok(())
    }
}
