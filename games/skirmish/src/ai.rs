//! The computer player. It remembers nothing, so it can take over any seat in any turn.
//!
//! It trains what beats its enemies, gathers a wave at home, takes the middle, and goes on to the nearest base.

use phalanx_core::*;

use crate::{Base, Event, Kind, Order, Skirmish, Stance};

/// It thinks once in this many turns, and gives at most two orders: four a second.
const THINK_EVERY: u64 = 10;
/// It moves its rally point once in this many thoughts.
const RALLY_EVERY: u64 = 10;
/// The most units in one order. An id takes at most 8 bytes, so an order stays under 8 KB.
const MAX_GROUP: usize = 1_000;
/// The ground that it defends, in tiles from its base.
const HOME_GROUND: i32 = 9;
/// A wave sets out once it is this share of the army limit.
const WAVES_PER_ARMY: u32 = 4;

impl Skirmish {
    pub(crate) fn think(&self, seat: Seat, turn: &Turn<Event>) -> Vec<Order> {
        // Seats think in different turns, which spreads the work.
        let clock = turn.number() + u64::from(seat.0);
        if !clock.is_multiple_of(THINK_EVERY) || self.in_play(seat).is_err() {
            return Vec::new();
        }
        let mut rolls = turn.dice("ai").of(seat);
        let housekeeping = if (clock / THINK_EVERY).is_multiple_of(RALLY_EVERY) {
            let yard = Base::yard(self.bases.pos[seat.index()], self.ground());
            Some(Order::Rally(yard + rolls.angle().direction() * self.ground().tile))
        } else {
            self.recruit(seat, &mut rolls)
        };
        housekeeping.into_iter().chain(self.manoeuvre(seat, &mut rolls)).collect()
    }

    fn recruit(&self, seat: Seat, rolls: &mut Rolls) -> Option<Order> {
        // It waits until it can afford any kind, or it would only ever buy the cheapest.
        if Kind::ALL.iter().any(|&kind| self.can_train(seat, kind).is_err()) {
            return None;
        }
        let sample = rolls.below(self.units.len() as u32) as usize;
        let enemy = self.units.owner.get(sample).filter(|&&owner| owner != seat).map(|_| self.units.kind[sample]);
        let counter = Kind::ALL.into_iter().find(|&kind| Some(self.balance.of(kind).beats) == enemy);
        counter.or(rolls.pick(&Kind::ALL).copied()).map(Order::Train)
    }

    fn manoeuvre(&self, seat: Seat, rolls: &mut Rolls) -> Option<Order> {
        let (units, ground, home) = (&self.units, self.ground(), self.bases.pos[seat.index()]);
        let at_home = |row: usize| units.pos[row].within(home, Fix32::int(HOME_GROUND * ground.tile));
        let send = |rows: &[usize], to: Vec2| {
            let units: Vec<_> = rows.iter().take(MAX_GROUP).map(|&row| units.ids()[row]).collect();
            (!units.is_empty()).then_some(Order::Attack { units, to })
        };
        let idle = |&row: &usize| {
            units.owner[row] == seat && units.stance[row] == Stance::Guard && units.row(units.target[row]).is_none()
        };
        let (reserve, afield): (Vec<_>, Vec<_>) = (0..units.len()).filter(idle).partition(|&row| at_home(row));

        let raiders = (0..units.len()).filter(|&row| units.owner[row] != seat && at_home(row));
        if let Some(raider) = raiders.min_by_key(|&row| units.pos[row].distance_squared(home)) {
            return send(&[reserve, afield].concat(), units.pos[raider]);
        }
        if reserve.len() as u32 >= self.balance.army_limit / WAVES_PER_ARMY {
            return send(&reserve, ground.middle());
        }
        // Of equally near bases it takes the next seat's, so that no seat is everybody's first choice.
        let seats = self.bases.len();
        let rivals = self.standing().filter(|&other| other != seat).map(Seat::index);
        let tiles_away = |other: usize| self.bases.pos[other].distance(home).floor() / (4 * ground.tile);
        let rival = rivals.min_by_key(|&other| (tiles_away(other), (other + seats - seat.index()) % seats));
        let mut patrol = || ground.middle() + rolls.angle().direction() * (4 * ground.tile);
        send(&afield, rival.map_or_else(&mut patrol, |other| Base::yard(self.bases.pos[other], ground)))
    }
}
