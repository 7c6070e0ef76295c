//! Gathering, building and repairing. A worker's walk is like any other; this is what it does on arrival.

use phalanx_core::*;

use crate::{Activity, Event, Resource, Skirmish, Structure, Task, Tile, act::UNPLANNED, events::tell};

/// How far a worker looks for more of the same work, in tiles.
const NEARBY: i32 = 9;
/// A repair takes this many times as long as building did.
const REPAIR_SLOWNESS: i64 = 4;
/// A site starts with one part in this many of its building's hit points.
pub(crate) const SITE_SHARE: i32 = 10;

/// Adds to a seat's figure.
#[inline(never)]
pub(crate) fn credit(column: &mut Column<u32>, seat: Seat, amount: u32) {
    if let Some(&before) = column.get(seat.index()) {
        column[seat.index()] = before.saturating_add(amount);
    }
}

/// Takes from a seat's figure.
#[inline(never)]
pub(crate) fn debit(column: &mut Column<u32>, seat: Seat, amount: u32) {
    if let Some(&before) = column.get(seat.index()) {
        column[seat.index()] = before.saturating_sub(amount);
    }
}

impl Skirmish {
    /// Gives a unit a new task, with no target or site yet.
    #[inline(never)]
    pub(crate) fn assign(&mut self, row: usize, task: Task, goal: Vec2) {
        let units = &mut *self.units;
        (units.task[row], units.goal[row], units.way[row], units.waypoint[row]) = (task, goal, goal, UNPLANNED);
        (units.target[row], units.site[row], units.room[row]) = (Id::NONE, Id::NONE, Fix32::ONE);
    }

    /// Sends a unit to the building in row `site`.
    #[inline(never)]
    pub(crate) fn assign_site(&mut self, row: usize, task: Task, site: usize) {
        self.assign(row, task, self.buildings.pos[site]);
        self.units.site[row] = self.buildings.ids()[site];
    }

    /// Sends a worker to the source nearest to `near`, or lets it rest if there is none. Another load is dropped.
    pub(crate) fn gather_near(&mut self, row: usize, near: Vec2, resource: Resource) {
        if self.units.cargo[row] != resource {
            (self.units.cargo[row], self.units.load[row]) = (resource, 0);
        }
        match self.ground().nearest_source(near, NEARBY, resource) {
            Some(source) => self.assign(row, Task::Gather, source),
            None if self.units.load[row] > 0 => self.deliver(row),
            None => self.assign(row, Task::Guard, near),
        }
    }

    /// The row of the nearest of a seat's buildings that is accepted.
    pub(crate) fn nearest_building(&self, seat: Seat, pos: Vec2, accept: &dyn Fn(usize) -> bool) -> Option<usize> {
        let buildings = &self.buildings;
        let own = (0..buildings.len()).filter(|&row| buildings.owner[row] == seat && buildings.hp[row] > 0);
        own.filter(|&row| accept(row)).min_by_key(|&row| buildings.pos[row].distance_squared(pos))
    }

    /// Whether the building in a row is a finished hall.
    pub(crate) fn is_hall(&self, row: usize) -> bool {
        self.buildings.kind[row] == Structure::Hall && self.buildings.work_left[row] == 0
    }

    /// The side of the building in a row, in tiles.
    pub(crate) fn size_of(&self, row: usize) -> u8 {
        self.balance.building(self.buildings.kind[row]).size
    }

    /// Whether the building in a row is unfinished or damaged.
    pub(crate) fn needs_work(&self, row: usize) -> bool {
        self.buildings.work_left[row] > 0 || self.buildings.hp[row] < self.balance.building(self.buildings.kind[row]).hp
    }

    /// Sends a worker to the nearest hall. Its goal stays, as the place to come back to.
    #[inline(never)]
    fn deliver(&mut self, row: usize) {
        let hall = self.nearest_building(self.units.owner[row], self.units.pos[row], &|site| self.is_hall(site));
        self.assign(row, if hall.is_some() { Task::Deliver } else { Task::Guard }, self.units.goal[row]);
        self.units.site[row] = hall.map_or(Id::NONE, |hall| self.buildings.ids()[hall]);
    }

    pub(crate) fn work(&mut self, turn: &mut Turn<Event>) {
        let (mut cuts, mut built) = (Vec::new(), Vec::new());
        let at_work = |(_, task): &(usize, &Task)| matches!(task, Task::Gather | Task::Deliver | Task::Build);
        for row in self.units.task.iter().enumerate().filter(at_work).map(|(row, _)| row).collect::<Vec<_>>() {
            match self.units.task[row] {
                Task::Gather => self.gather(row, &mut cuts),
                Task::Deliver => self.unload(row),
                _ => self.build(row, &mut built),
            }
        }
        tell(turn, cuts);
        tell(turn, built);
    }

    /// Whether a worker makes a stroke at its goal in this turn.
    fn stroke(&mut self, row: usize) -> bool {
        let units = &mut *self.units;
        let now = units.reload[row] == 0;
        if now {
            (units.reload[row], units.aim[row]) = (self.balance.stroke_turns, units.goal[row]);
        }
        now
    }

    fn gather(&mut self, row: usize, cuts: &mut Vec<Event>) {
        let (at, cargo) = (self.units.goal[row], self.units.cargo[row]);
        let (cell, room) = (self.ground().cell(at), self.balance.load.saturating_sub(self.units.load[row]));
        if room == 0 {
            self.deliver(row);
        } else if Resource::of(self.ground().at(cell)) != Some(cargo) {
            self.gather_near(row, at, cargo);
        } else if matches!(self.units.activity[row], Activity::Chopping | Activity::Mining) && self.stroke(row) {
            let taken = self.stock[cell].min(room.min(self.balance.stroke).into());
            self.stock[cell] -= taken;
            self.units.load[row] += taken as u8;
            let felled = self.stock[cell] == 0;
            if felled {
                self.tiles[cell] = if cargo == Resource::Wood { Tile::Stump } else { Tile::Rubble };
                self.ways.clear();
            }
            if cargo == Resource::Wood {
                cuts.push(Event::TreeCut { at, felled });
            }
        }
    }

    fn unload(&mut self, row: usize) {
        if self.buildings.row(self.units.site[row]).is_none() {
            self.deliver(row);
        } else if self.units.activity[row] == Activity::Unloading {
            let (owner, cargo, players) = (self.units.owner[row], self.units.cargo[row], &mut *self.players);
            let load = std::mem::take(&mut self.units.load[row]).into();
            let columns = match cargo {
                Resource::Gold => [&mut players.gold, &mut players.gold_gathered],
                Resource::Wood => [&mut players.wood, &mut players.wood_gathered],
            };
            columns.into_iter().for_each(|column| credit(column, owner, load));
            self.gather_near(row, self.units.goal[row], cargo);
        }
    }

    fn build(&mut self, row: usize, built: &mut Vec<Event>) {
        let (owner, at) = (self.units.owner[row], self.units.goal[row]);
        let Some(site) = self.buildings.row(self.units.site[row]) else {
            // A site that was laid out in this turn has its tiles, but no row yet.
            let laid_out = self.ground().at(self.ground().cell(at)) == Tile::Building;
            let footprint = |site: usize| self.ground().wall(self.buildings.pos[site], self.size_of(site), at) == at;
            if !laid_out || (0..self.buildings.len()).any(footprint) {
                self.move_on(row);
            }
            return;
        };
        if self.buildings.hp[site] <= 0 || !self.needs_work(site) {
            return self.move_on(row);
        }
        if self.units.activity[row] != Activity::Building {
            return;
        }
        let (strikes, kind, left) = (self.stroke(row), self.buildings.kind[site], self.buildings.work_left[site]);
        let stats = self.balance.building(kind);
        let share = |hp: i32, work: u32| (i64::from(hp) * i64::from(work) / i64::from(stats.work)) as i32;
        let gain = if left > 0 {
            self.buildings.work_left[site] = left - 1;
            let rest = stats.hp - (stats.hp / SITE_SHARE).max(1);
            share(rest, left) - share(rest, left - 1)
        } else {
            let stroke = i64::from(stats.hp) * i64::from(self.balance.stroke_turns) / i64::from(stats.work);
            i32::from(strikes) * (stroke / REPAIR_SLOWNESS).clamp(1, stats.hp.into()) as i32
        };
        self.buildings.hp[site] = self.buildings.hp[site].saturating_add(gain).min(stats.hp);
        if left == 1 {
            credit(&mut self.players.buildings_built, owner, 1);
            built.push(Event::Built { owner, kind, at });
        }
    }

    /// A builder that is done goes to the next site nearby, or else back to gathering.
    fn move_on(&mut self, row: usize) {
        let (pos, reach) = (self.units.pos[row], self.ground().span(NEARBY));
        let waiting = |site: usize| self.buildings.work_left[site] > 0 && self.buildings.pos[site].within(pos, reach);
        match self.nearest_building(self.units.owner[row], pos, &waiting) {
            Some(site) => self.assign_site(row, Task::Build, site),
            None => self.gather_near(row, pos, self.units.cargo[row]),
        }
    }
}
