//! Carrying out orders, and why they may be refused. A refused order changes nothing.

use phalanx_core::*;

use crate::{Building, Group, Kind, Order, Resource, Skirmish, Task};

/// The radius of the disc in which `count` units stand at ease.
pub(crate) fn room_for(count: u32) -> Fix32 {
    Fix32::ratio(count.isqrt() as i32 * 3 + 2, 4)
}

impl Skirmish {
    pub(crate) fn obey(&mut self, seat: Seat, order: Order) -> Result<(), Refusal> {
        self.in_play(seat)?;
        match order {
            Order::Move { who, to } => self.send(&self.members(seat, &who)?, self.on_map(to)?, Task::Move),
            Order::AttackMove { who, to } => self.send(&self.members(seat, &who)?, self.on_map(to)?, Task::AttackMove),
            Order::Attack { who, target } => {
                let foe = self.units.row(target).ok_or("that unit is dead")?;
                if self.units.owner[foe] == seat {
                    return Err("that unit is yours".into());
                }
                for row in self.members(seat, &who)? {
                    self.assign(row, Task::Attack, self.units.pos[foe]);
                    self.units.target[row] = target;
                }
            }
            Order::Raze { who, building } => {
                let site = self.standing(building)?;
                if self.buildings.owner[site] == seat {
                    return Err("that building is yours".into());
                }
                self.members(seat, &who)?.into_iter().for_each(|row| self.assign_site(row, Task::Raze, site));
            }
            Order::Stop { who } => {
                self.members(seat, &who)?
                    .into_iter()
                    .for_each(|row| self.assign(row, Task::Guard, self.units.pos[row]));
            }
            Order::Gather { who, at } => {
                let tile = self.ground().at(self.ground().cell(self.on_map(at)?));
                let resource = Resource::of(tile).ok_or("there is nothing to gather there")?;
                self.workers(seat, &who)?.into_iter().for_each(|row| self.gather_near(row, at, resource));
            }
            Order::Build { who, plan } => {
                let rows = self.workers(seat, &who)?;
                // The reason must not tell what lies in the fog.
                self.seems_buildable(seat, plan)?;
                self.has_room(seat, plan, &|_| true).map_err(|_| "something in the fog is in the way")?;
                self.lay_out(seat, plan, &rows);
            }
            Order::Repair { who, building } => {
                let site = self.own_building(seat, building)?;
                if !self.needs_work(site) {
                    return Err("that building needs no work".into());
                }
                self.workers(seat, &who)?.into_iter().for_each(|row| self.assign_site(row, Task::Build, site));
            }
            Order::Train { building, kind } => self.train(seat, building, kind)?,
            Order::Cancel { building, index } => self.cancel(seat, self.own_building(seat, building)?, index.into())?,
            Order::Rally { building, to } => {
                let (row, to) = (self.own_building(seat, building)?, self.on_map(to)?);
                let pos = self.buildings.pos[row];
                self.buildings.rally[row] = if self.ground().wall(pos, self.size_of(row), to) == to { pos } else { to };
            }
            Order::Demolish { building } => self.demolish(seat, self.own_building(seat, building)?)?,
            Order::Surrender => {
                // With no hall, the seat is out at the end of the turn.
                for row in 0..self.buildings.len() {
                    if self.buildings.owner[row] == seat {
                        self.buildings.hp[row] = 0;
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn in_play(&self, seat: Seat) -> Result<(), Refusal> {
        if self.is_over() {
            return Err("the match is over".into());
        }
        if self.playing().any(|other| other == seat) { Ok(()) } else { Err("you are out of the match".into()) }
    }

    fn on_map(&self, point: Vec2) -> Result<Vec2, Refusal> {
        let ground = self.ground();
        ground.index(ground.cell(point)).map(|_| point).ok_or_else(|| "that is off the map".into())
    }

    fn standing(&self, building: Id<Building>) -> Result<usize, Refusal> {
        Ok(self.buildings.row(building).filter(|&row| self.buildings.hp[row] > 0).ok_or("that building is gone")?)
    }

    pub(crate) fn own_building(&self, seat: Seat, building: Id<Building>) -> Result<usize, Refusal> {
        let row = self.standing(building)?;
        if self.buildings.owner[row] == seat { Ok(row) } else { Err("that building is not yours".into()) }
    }

    /// The rows of a group, each once. There is at least one.
    fn members(&self, seat: Seat, who: &Group) -> Result<Vec<usize>, Refusal> {
        let units = &self.units;
        let (low, high) = match *who {
            Group::Area(a, b) => (Vec2::new(a.x.min(b.x), a.y.min(b.y)), Vec2::new(a.x.max(b.x), a.y.max(b.y))),
            _ => (Vec2::ZERO, Vec2::new(Fix32::MAX, Fix32::MAX)),
        };
        let mut rows = Vec::new();
        if let Group::Units(ids) = who {
            let mut named = vec![false; units.len()];
            for row in ids.iter().filter_map(|&id| units.row(id)) {
                if units.owner[row] != seat {
                    return Err("those units are not all yours".into());
                }
                if !std::mem::replace(&mut named[row], true) {
                    rows.push(row);
                }
            }
            if rows.is_empty() {
                return Err(if ids.is_empty() { "the order names no units" } else { "those units are dead" }.into());
            }
        } else {
            let fighters = (0..units.len()).filter(|&row| units.owner[row] == seat && units.kind[row] != Kind::Worker);
            rows.extend(fighters.filter(|&row| units.pos[row].clamped(low, high) == units.pos[row]));
        }
        if rows.is_empty() { Err("you have no fighters there".into()) } else { Ok(rows) }
    }

    fn workers(&self, seat: Seat, who: &Group) -> Result<Vec<usize>, Refusal> {
        let mut rows = self.members(seat, who)?;
        rows.retain(|&row| self.units.kind[row] == Kind::Worker);
        if rows.is_empty() { Err("only workers can do that".into()) } else { Ok(rows) }
    }

    /// The middle of some units.
    pub(crate) fn centre_of(&self, rows: &[usize]) -> Vec2 {
        Vec2::new(self.mean(rows, &|pos| pos.x), self.mean(rows, &|pos| pos.y))
    }

    fn mean(&self, rows: &[usize], of: &dyn Fn(Vec2) -> Fix32) -> Fix32 {
        let sum: i64 = rows.iter().map(|&row| i64::from(of(self.units.pos[row]).to_bits())).sum();
        Fix32::from_bits((sum / rows.len().max(1) as i64) as i32)
    }

    /// The group keeps its shape, drawn together if it is scattered, so that its units need not cross paths.
    fn send(&mut self, rows: &[usize], to: Vec2, task: Task) {
        let (to, centre, room) = (self.ground().nearest_open(to), self.centre_of(rows), room_for(rows.len() as u32));
        let shrink = (room * 2 / 3 / self.mean(rows, &|pos| pos.distance(centre))).min(Fix32::ONE);
        for &row in rows {
            let (ground, spot) =
                (self.ground(), to.towards(to + (self.units.pos[row] - centre) * shrink, room * 3 / 2));
            let spots = [spot, to + (spot - to) / 2];
            let spot = spots.into_iter().find(|&spot| ground.is_open(spot) && ground.is_clear(to, spot));
            self.assign(row, task, spot.unwrap_or(to));
            (self.units.way[row], self.units.room[row]) = (to, room);
        }
    }
}
