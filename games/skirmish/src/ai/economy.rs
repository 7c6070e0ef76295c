//! The computer player's workers, buildings and recruits.

use phalanx_core::*;

use super::{MINUTE, Mind};
use crate::{Cost, Kind, Order, Plan, Resource, Structure, Task, ground::square};

/// Gold that is further than this from every hall, in tiles, calls for a new hall.
const LONG_HAUL: i32 = 10;
/// The places that it tries for a building in one thought.
const TRIES: i32 = 24;
/// With this much more of one resource than of the other, it moves a worker over.
const GLUT: u32 = 150;
/// With this much gold unspent, it needs more buildings to train in.
const RICH: u32 = 180;

/// Takes `cost` from `purse` if it is all there.
fn spend(purse: &mut Cost, cost: Cost) -> bool {
    let enough = purse.gold >= cost.gold && purse.wood >= cost.wood;
    if enough {
        set_aside(purse, cost);
    }
    enough
}

/// Takes as much of `cost` from `purse` as there is.
fn set_aside(purse: &mut Cost, cost: Cost) {
    *purse = Cost { gold: purse.gold.saturating_sub(cost.gold), wood: purse.wood.saturating_sub(cost.wood) };
}

impl Mind<'_> {
    pub(super) fn run_economy(&mut self) {
        let (world, seat) = (self.world, self.seat.index());
        let mut purse = Cost { gold: world.players.gold[seat], wood: world.players.wood[seat] };
        let mut room = world.players.housing[seat].saturating_sub(world.players.population[seat]);
        self.employ(purse);
        if self.workers.len() < self.habits.workers {
            self.recruit(Kind::Worker, &mut purse, &mut room);
        }
        self.develop(&mut purse, room);
        if self.fighters.len() / (world.balance.squad.max(1) as usize) < self.habits.army {
            // If the best kind has no building free, the next best will do.
            for kind in self.wanted_fighters() {
                self.recruit(kind, &mut purse, &mut room);
            }
        }
    }

    /// Orders a unit where one can start soon. If it cannot pay yet, it saves up.
    fn recruit(&mut self, kind: Kind, purse: &mut Cost, room: &mut u32) {
        let (world, buildings) = (self.world, &self.world.buildings);
        let (stats, batch) = (world.balance.unit(kind), world.balance.batch(kind));
        let free = self.buildings.iter().copied().find(|&row| {
            let id = buildings.ids()[row];
            let taken =
                self.orders.iter().any(|order| matches!(order, Order::Train { building, .. } if *building == id));
            let idle = buildings.queue[row][0].is_none() && buildings.work_left[row] == 0;
            buildings.kind[row] == stats.trained_at && idle && !taken
        });
        let Some(row) = free.filter(|_| *room >= batch) else { return };
        if !spend(purse, stats.cost) {
            return set_aside(purse, stats.cost);
        }
        let building = buildings.ids()[row];
        *room -= batch;
        self.orders.push(Order::Train { building, kind });
        if kind != Kind::Worker && buildings.rally[row] == buildings.pos[row] {
            self.orders.push(Order::Rally { building, to: self.yard() });
        }
    }

    /// The two fighters that its army lacks most, against what its rival has.
    fn wanted_fighters(&self) -> [Kind; 2] {
        let (own, theirs) =
            (self.census[self.seat.index()], self.rival().map(|(seat, _)| self.census[seat.index() % 8]));
        let squad = self.world.balance.squad;
        let lack = |kind: Kind| {
            let prey =
                self.world.balance.unit(kind).beats.zip(theirs).map_or(0, |(prey, theirs)| theirs[prey as usize]);
            let liking = match kind {
                Kind::Catapult => self.fighters.len() as u32 / 8,
                _ if kind == self.habits.favourite => 6 * squad,
                _ => 3 * squad,
            };
            u64::from(liking + prey) * 1_000 / u64::from(own[kind as usize] + squad).max(1)
        };
        let best = |but: Kind| {
            let kinds = Kind::ALL[1..].iter().filter(|&&kind| kind != but);
            let trainable = kinds.filter(|&&kind| self.count(self.world.balance.unit(kind).trained_at) > 0);
            trainable.max_by_key(|&&kind| lack(kind)).map_or(Kind::Soldier, |&kind| kind)
        };
        let first = best(Kind::Worker);
        [first, best(first)]
    }

    /// The nearest source to any of its halls, and how far that is.
    fn source(&self, resource: Resource) -> Option<(Vec2, Fix32)> {
        let (world, ground) = (self.world, self.world.ground());
        let halls = self.buildings.iter().filter(|&&row| world.buildings.kind[row] == Structure::Hall);
        let sources = halls.filter_map(|&row| {
            let (hall, within) =
                (world.buildings.pos[row], |reach| ground.nearest_source(world.buildings.pos[row], reach, resource));
            within(LONG_HAUL).or_else(|| within(ground.side)).map(|source| (source, source.distance(hall)))
        });
        sources.min_by_key(|&(_, distance)| distance)
    }

    /// Puts idle workers to work, and keeps gold and wood coming in as they are spent.
    fn employ(&mut self, purse: Cost) {
        let units = &self.world.units;
        let on = |resource| -> Vec<usize> {
            let gathers =
                |&row: &usize| matches!(units.task[row], Task::Gather | Task::Deliver) && units.cargo[row] == resource;
            self.workers.iter().copied().filter(gathers).collect()
        };
        let (miners, cutters) = (on(Resource::Gold), on(Resource::Wood));
        let tenths = match purse {
            Cost { gold, wood } if wood > gold.saturating_add(GLUT) => 2,
            Cost { gold, wood } if gold > wood.saturating_add(GLUT) => 5,
            _ => 4,
        };
        let wanted = (self.workers.len() * tenths + 5) / 10;
        let (resource, others) =
            if cutters.len() < wanted { (Resource::Wood, &miners) } else { (Resource::Gold, &cutters) };
        let mut rows: Vec<_> = self.workers.iter().copied().filter(|&row| units.task[row] == Task::Guard).collect();
        if rows.is_empty() && cutters.len().abs_diff(wanted) > 1 {
            rows.extend(others.iter().find(|&&row| units.load[row] == 0));
        }
        if !rows.is_empty()
            && let Some((at, _)) = self.source(resource).or_else(|| self.source(Resource::Wood))
        {
            self.orders.push(Order::Gather { who: self.group(&rows), at });
        }
    }

    /// The worker that is nearest to a point, of those that are not building.
    fn builder(&self, near: Vec2) -> Option<usize> {
        let units = &self.world.units;
        let free = self.workers.iter().copied().filter(|&row| units.task[row] != Task::Build);
        free.min_by_key(|&row| units.pos[row].distance_squared(near))
    }

    /// The building that it needs next, and the point to build it round.
    fn next_building(&self, purse: Cost, room: u32) -> Option<(Structure, Vec2)> {
        let (world, balance) = (self.world, &*self.world.balance);
        let sites = |kind| {
            let is_site = |row: &&usize| world.buildings.kind[**row] == kind && world.buildings.work_left[**row] > 0;
            self.buildings.iter().filter(is_site).count()
        };
        let [barracks, stables, workshops] =
            [Structure::Barracks, Structure::Stable, Structure::Workshop].map(|kind| self.count(kind));
        let schools = barracks + stables + workshops;
        let can_grow = world.players.housing[self.seat.index()] < balance.max_housing;
        if can_grow && room < (3 + 2 * schools as u32) * balance.squad && sites(Structure::House) == 0 {
            return Some((Structure::House, self.home));
        }
        if schools > 0
            && sites(Structure::Hall) == 0
            && let Some((gold, distance)) = self.source(Resource::Gold)
            && distance > world.ground().span(LONG_HAUL)
            && !self.is_contested(gold)
        {
            return Some((Structure::Hall, gold));
        }
        let building = sites(Structure::Barracks) + sites(Structure::Stable) + sites(Structure::Workshop) > 0;
        let due = schools as u32 <= self.age / (MINUTE * 2 / 3) && schools < 4 || purse.gold >= RICH && room > 0;
        if schools < self.habits.schools && !building && due {
            let kind = match (barracks, stables, workshops) {
                (0, ..) => Structure::Barracks,
                (_, 0, _) => Structure::Stable,
                (2.., _, 0) => Structure::Workshop,
                _ if self.habits.favourite == Kind::Rider && stables < barracks => Structure::Stable,
                _ => Structure::Barracks,
            };
            return Some((kind, self.home));
        }
        (schools >= 2 && self.count(Structure::Tower) < self.habits.towers).then(|| (Structure::Tower, self.yard()))
    }

    /// Finishes the sites that it has, mends its halls, and lays out the next building.
    fn develop(&mut self, purse: &mut Cost, room: u32) {
        let (world, ground) = (self.world, self.world.ground());
        let neglected = self.buildings.iter().copied().find(|&row| {
            let crew = self.workers.iter().filter(|&&worker| {
                world.units.task[worker] == Task::Build && world.units.site[worker] == world.buildings.ids()[row]
            });
            let wanted = if world.size_of(row) > 2 && self.workers.len() > 7 { 2 } else { 1 };
            let matters = world.buildings.work_left[row] > 0 || world.is_hall(row) && world.needs_work(row);
            matters && crew.count() < wanted && !self.is_contested(world.buildings.pos[row])
        });
        if let Some(row) = neglected
            && let Some(worker) = self.builder(world.buildings.pos[row])
        {
            self.orders.push(Order::Repair { who: self.group(&[worker]), building: world.buildings.ids()[row] });
            return;
        }

        let Some((kind, near)) = self.next_building(*purse, room) else { return };
        let stats = world.balance.building(kind);
        if self.workers.is_empty() || self.is_contested(near) {
            return;
        }
        if !spend(purse, stats.cost) {
            return set_aside(purse, stats.cost);
        }
        for attempt in 0..TRIES {
            let least = if kind == Structure::Tower { 1 } else { 4 };
            let spot = near + self.rolls.angle().direction() * ground.span(least + attempt / 3);
            let plan = Plan { kind, corner: ground.cell(spot).offset(-1, -1) };
            // A lane round every building means that it never walls anything in.
            let free =
                square(plan.corner.offset(-1, -1), i32::from(stats.size) + 2).all(|cell| ground.at(cell).is_open());
            let hinders = |resource| ground.nearest_source(spot, 2, resource).is_some();
            if free
                && !hinders(Resource::Gold)
                && world.has_room(self.seat, plan, &|_| true).is_ok()
                && let Some(worker) = self.builder(spot)
            {
                return self.orders.push(Order::Build { who: self.group(&[worker]), plan });
            }
        }
    }
}
