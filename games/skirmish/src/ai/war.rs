//! The computer player's army. It defends its halls, gathers a wave, and presses on for as long as it is the stronger.

use phalanx_core::*;

use super::{MINUTE, Mind};
use crate::{Activity, Kind, Order, Structure, Task};

/// The ground that it defends, in tiles from each hall.
const HOME_GROUND: i32 = 10;
/// A point with an enemy fighter within this many tiles is no place for workers.
const DANGER: i32 = 6;

impl Mind<'_> {
    /// What a seat's fighters cost.
    #[inline(never)]
    fn strength(&self, seat: Seat) -> u64 {
        let worth = |&kind: &Kind| self.worth(kind) * u64::from(self.census[seat.index() % 8][kind as usize]);
        Kind::ALL[1..].iter().map(worth).sum()
    }

    fn worth(&self, kind: Kind) -> u64 {
        let cost = self.world.balance.unit(kind).cost;
        u64::from(cost.gold) + u64::from(cost.wood) + 1
    }

    #[inline(never)]
    fn worth_of(&self, rows: &[usize]) -> u64 {
        rows.iter().map(|&row| self.worth(self.world.units.kind[row])).sum()
    }

    /// The rows of the enemy fighters within some tiles of a point.
    fn enemies_near(&self, point: Vec2, tiles: i32) -> Vec<usize> {
        let (units, radius) = (&self.world.units, self.world.ground().span(tiles));
        let rows = units.owner.iter().zip(&units.pos).enumerate();
        let near = rows.filter(|&(_, (&owner, pos))| owner != self.seat && pos.within(point, radius));
        near.map(|(row, _)| row)
            .filter(|&row| units.kind[row] != Kind::Worker || units.activity[row] == Activity::Fighting)
            .collect()
    }

    pub(super) fn is_contested(&self, point: Vec2) -> bool {
        !self.enemies_near(point, DANGER).is_empty()
    }

    /// The seat to attack, and its hall: the nearest to the army, unless one further away is much weaker.
    pub(super) fn rival(&self) -> Option<(Seat, Vec2)> {
        let (world, buildings) = (self.world, &self.world.buildings);
        let from = if self.fighters.is_empty() { self.home } else { world.centre_of(&self.fighters) };
        let halls = (0..buildings.len())
            .filter(|&row| buildings.owner[row] != self.seat && buildings.kind[row] == Structure::Hall);
        let own = self.strength(self.seat) + 1;
        let effort = |&row: &usize| {
            let tiles = (buildings.pos[row].distance(from).floor() / world.ground().tile) as u64;
            tiles + (8 * self.strength(buildings.owner[row]) / own).min(16)
        };
        halls.min_by_key(effort).map(|row| (buildings.owner[row], buildings.pos[row]))
    }

    /// Sends those of `rows` that are not fighting or on their way there already.
    fn send(&mut self, rows: &[usize], to: Vec2) {
        let (units, ground) = (&self.world.units, self.world.ground());
        let is_free = |&row: &usize| {
            let on_the_way = units.task[row] == Task::AttackMove && units.way[row].within(to, ground.span(4));
            let there =
                units.task[row] == Task::Guard && to == self.yard() && units.pos[row].within(to, ground.span(5));
            units.target[row] == Id::NONE && units.site[row] == Id::NONE && !on_the_way && !there
        };
        let rows: Vec<_> = rows.iter().copied().filter(is_free).collect();
        if !rows.is_empty() {
            self.orders.push(Order::AttackMove { who: self.group(&rows), to });
        }
    }

    pub(super) fn wage_war(&mut self) {
        let (world, units, ground) = (self.world, &self.world.units, self.world.ground());
        let (yard, all) = (self.yard(), self.fighters.clone());
        // Those at home that have not been sent anywhere are the reserve.
        let at_home = |point: Vec2| point.within(self.home, ground.span(HOME_GROUND + 2));
        let (reserve, afield): (Vec<_>, Vec<_>) =
            all.iter().partition(|&&row| at_home(units.pos[row]) && at_home(units.way[row]));

        let halls = self.buildings.iter().filter(|&&row| world.is_hall(row));
        let raids = halls.map(|&row| self.enemies_near(world.buildings.pos[row], HOME_GROUND));
        let raiders = raids.max_by_key(Vec::len).unwrap_or_default();
        if let Some(&raider) = raiders.iter().min_by_key(|&&row| units.pos[row].distance_squared(self.home)) {
            // An army that is already at an enemy's hall does better to finish it.
            let outnumbered = self.worth_of(&raiders) > self.worth_of(&reserve);
            let besieging =
                self.rival().is_some_and(|(_, hall)| world.centre_of(&afield).within(hall, ground.span(HOME_GROUND)));
            if outnumbered && !besieging {
                return self.send(&all, units.pos[raider]);
            }
            self.send(&reserve, units.pos[raider]);
        }

        let Some((rival, hall)) = self.rival().filter(|_| self.age >= self.habits.peace) else {
            return self.send(&all, yard);
        };
        let (own, theirs) = (self.strength(self.seat), self.strength(rival));
        let squads = all.len() / world.balance.squad.max(1) as usize;
        let full = world.players.population[self.seat.index()] + 3 * world.balance.squad > world.balance.max_housing;
        let lead = u64::from(self.habits.lead.saturating_sub(self.age / MINUTE).max(8));
        let ready = squads >= self.habits.wave.min(self.habits.army) && own * 10 >= theirs * lead || full;
        let committed = self.worth_of(&afield) * 2 > own && own * 10 >= theirs * 7;
        if raiders.is_empty() && (ready || committed) {
            self.send(&all, hall);
        } else if committed {
            self.send(&afield, hall);
        } else if raiders.is_empty() {
            self.send(&all, yard);
        }
    }
}
