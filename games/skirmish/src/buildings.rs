//! Buildings: where they may stand, and what they train.

use phalanx_core::*;

use crate::{
    Building, Cost, Event, Kind, Plan, QUEUE, Resource, Skirmish, Structure, Task, Tile, Unit,
    events::tell,
    ground::square,
    obey::room_for,
    tuning::Tuning,
    work::{SITE_SHARE, credit, debit},
};

/// Income is paid once in this many turns: each second.
const PAY_EVERY: u32 = 20;

impl Building {
    /// A finished building with nothing to do.
    pub(crate) fn new(owner: Seat, kind: Structure, pos: Vec2, hp: i32) -> Self {
        Self { owner, kind, pos, hp, work_left: 0, queue: [None; QUEUE], progress: 0, rally: pos, reload: 0 }
    }
}

impl Skirmish {
    fn can_afford(&self, seat: Seat, cost: Cost) -> Result<(), Refusal> {
        let (gold, wood) = (self.players.gold[seat.index()], self.players.wood[seat.index()]);
        match [("gold", cost.gold, gold), ("wood", cost.wood, wood)].into_iter().find(|&(_, cost, has)| has < cost) {
            Some((name, cost, has)) => Err(format!("that costs {cost} {name}, and you have {has}").into()),
            None => Ok(()),
        }
    }

    fn pay(&mut self, seat: Seat, cost: Cost) {
        debit(&mut self.players.gold, seat, cost.gold);
        debit(&mut self.players.wood, seat, cost.wood);
    }

    fn refund(&mut self, seat: Seat, cost: Cost) {
        credit(&mut self.players.gold, seat, cost.gold);
        credit(&mut self.players.wood, seat, cost.wood);
    }

    /// Sets a square of tiles.
    #[inline(never)]
    pub(crate) fn cover(&mut self, corner: Cell, size: u8, tile: Tile) {
        square(corner, size.into()).for_each(|cell| _ = self.tiles.get_mut(cell).map(|old| *old = tile));
        self.ways.clear();
    }

    /// Whether a plan's ground is free, whatever it costs. Only the tiles that are `seen` count.
    pub(crate) fn has_room(
        &self,
        seat: Seat,
        Plan { kind, corner }: Plan,
        seen: &dyn Fn(Cell) -> bool,
    ) -> Result<(), Refusal> {
        let (ground, size) = (self.ground(), self.balance.building(kind).size);
        if square(corner, size.into()).any(|cell| !ground.at(cell).is_open() && seen(cell)) {
            return Err("something is in the way".into());
        }
        if square(corner.offset(-1, -1), i32::from(size) + 2).any(|cell| ground.at(cell) == Tile::Gold && seen(cell)) {
            return Err("that is too close to the gold".into());
        }
        let centre = ground.centre_of(corner, size);
        let mut units = self.units.owner.iter().zip(&self.units.pos);
        if units.any(|(&owner, &pos)| owner != seat && ground.wall(centre, size, pos) == pos && seen(ground.cell(pos)))
        {
            return Err("an enemy is in the way".into());
        }
        Ok(())
    }

    pub(crate) fn can_build(&self, seat: Seat, plan: Plan, seen: &dyn Fn(Cell) -> bool) -> Result<(), Refusal> {
        self.in_play(seat)?;
        self.has_room(seat, plan, seen)?;
        self.can_afford(seat, self.balance.building(plan.kind).cost)
    }

    /// Lays out a site that [`Self::can_build`] has allowed, and sends the workers in `rows` to it.
    pub(crate) fn lay_out(&mut self, seat: Seat, Plan { kind, corner }: Plan, rows: &[usize]) {
        let stats = *self.balance.building(kind);
        let (pos, hp) = (self.ground().centre_of(corner, stats.size), (stats.hp / SITE_SHARE).max(1));
        self.pay(seat, stats.cost);
        self.cover(corner, stats.size, Tile::Building);
        let site = self.buildings.spawn(Building { work_left: stats.work, ..Building::new(seat, kind, pos, hp) });
        for row in 0..self.units.len() {
            // Those who stand there step aside.
            if !self.ground().is_open(self.units.pos[row]) {
                self.units.pos[row] = self.ground().nearest_open(self.units.pos[row]);
            }
        }
        for &row in rows {
            self.assign(row, Task::Build, pos);
            self.units.site[row] = site;
        }
    }

    /// The row of the building, if it can train this now.
    pub(crate) fn can_train(&self, seat: Seat, building: Id<Building>, kind: Kind) -> Result<usize, Refusal> {
        self.in_play(seat)?;
        let (row, stats) = (self.own_building(seat, building)?, self.balance.unit(kind));
        let population = self.players.population[seat.index()].saturating_add(self.balance.batch(kind));
        let refusal = if self.buildings.kind[row] != stats.trained_at {
            "that is not trained there"
        } else if self.buildings.work_left[row] > 0 {
            "that building is not finished"
        } else if self.buildings.queue[row][QUEUE - 1].is_some() {
            "that building's queue is full"
        } else if population > self.balance.max_housing {
            "you cannot have more units"
        } else if population > self.players.housing[seat.index()] {
            "you need another house"
        } else {
            return self.can_afford(seat, stats.cost).map(|()| row);
        };
        Err(refusal.into())
    }

    pub(crate) fn train(&mut self, seat: Seat, building: Id<Building>, kind: Kind) -> Result<(), Refusal> {
        let row = self.can_train(seat, building, kind)?;
        self.pay(seat, self.balance.unit(kind).cost);
        credit(&mut self.players.population, seat, self.balance.batch(kind));
        let queue = &mut self.buildings.queue[row];
        queue[queue.iter().flatten().count()] = Some(kind);
        Ok(())
    }

    /// Takes a unit out of a queue, and closes the gap.
    fn dequeue(&mut self, row: usize, index: usize) -> Option<Kind> {
        let queue = &mut self.buildings.queue[row];
        let kind = (*queue.get(index)?)?;
        queue.copy_within(index + 1.., index);
        queue[QUEUE - 1] = None;
        if index == 0 {
            self.buildings.progress[row] = 0;
        }
        Some(kind)
    }

    pub(crate) fn cancel(&mut self, seat: Seat, row: usize, index: usize) -> Result<(), Refusal> {
        let kind = self.dequeue(row, index).ok_or("nothing waits at that place in the queue")?;
        self.refund(seat, self.balance.unit(kind).cost);
        debit(&mut self.players.population, seat, self.balance.batch(kind));
        Ok(())
    }

    pub(crate) fn demolish(&mut self, seat: Seat, row: usize) -> Result<(), Refusal> {
        if self.nearest_building(seat, Vec2::ZERO, &|other| other != row && self.is_hall(other)).is_none() {
            return Err("that is your last hall".into());
        }
        while self.cancel(seat, row, 0).is_ok() {}
        let (stats, left) = (self.balance.building(self.buildings.kind[row]), self.buildings.work_left[row]);
        let share = |cost: u32| (u64::from(cost) * u64::from(left) / u64::from(stats.work)) as u32;
        self.refund(seat, Cost { gold: share(stats.cost.gold), wood: share(stats.cost.wood) });
        self.buildings.hp[row] = 0;
        Ok(())
    }

    /// The room that a seat's buildings make.
    pub(crate) fn housing(&self, seat: Seat) -> u32 {
        let buildings = &self.buildings;
        let stands =
            |&row: &usize| buildings.owner[row] == seat && buildings.hp[row] > 0 && buildings.work_left[row] == 0;
        let room = (0..buildings.len()).filter(stands).map(|row| self.balance.building(buildings.kind[row]).housing);
        room.fold(self.balance.camp, u32::saturating_add).min(self.balance.max_housing)
    }

    pub(crate) fn run_buildings(&mut self, turn: &mut Turn<Event>) {
        let (mut events, mut rolls) = (Vec::new(), turn.dice("recruits").of(0));
        for row in 0..self.buildings.len() {
            let Some(kind) = self.buildings.queue[row][0].filter(|_| self.buildings.hp[row] > 0) else { continue };
            self.buildings.progress[row] = self.buildings.progress[row].saturating_add(1);
            if self.buildings.progress[row] >= self.balance.unit(kind).training {
                self.dequeue(row, 0);
                events.push(self.release(row, kind, &mut rolls));
            }
        }
        for seat in self.playing().collect::<Vec<_>>() {
            let row = seat.index();
            credit(&mut self.players.turns, seat, 1);
            debit(&mut self.players.alarm, seat, 1);
            self.players.housing[row] = self.housing(seat);
            if self.players.turns[row].is_multiple_of(PAY_EVERY) {
                credit(&mut self.players.gold, seat, self.balance.income);
            }
            // The free units that packs set for this turn, in the order of their waves' names.
            for wave in turn.packs().data::<Tuning>().waves.values().filter(|wave| wave.turn == turn.number()) {
                let Some(hall) = self.nearest_building(seat, Vec2::ZERO, &|row| self.is_hall(row)) else { break };
                for _ in 0..wave.count {
                    let population = self.players.population[row].saturating_add(self.balance.batch(wave.kind));
                    if population <= self.balance.max_housing {
                        self.players.population[row] = population;
                        events.push(self.release(hall, wave.kind, &mut rolls));
                    }
                }
            }
        }
        tell(turn, events);
    }

    /// Lets one purchase out of a building, on the side of its rally point.
    fn release(&mut self, row: usize, kind: Kind, rolls: &mut Rolls) -> Event {
        let (ground, count) = (self.ground(), self.balance.batch(kind));
        let Building { owner, pos, rally, .. } = self.buildings.at(row);
        let gate = ground.nearest_open(ground.wall(
            pos,
            self.size_of(row),
            if rally == pos { ground.middle() } else { rally },
        ));
        let source = Resource::of(ground.at(ground.cell(rally))).filter(|_| kind == Kind::Worker);
        let source = source.and_then(|cargo| Some((cargo, ground.nearest_source(rally, 3, cargo)?)));
        let way = if rally == pos { gate } else { ground.nearest_open(rally) };
        let room = room_for(self.players.population.get(owner.index()).map_or(0, |&count| count));
        let mut recruits = Vec::new();
        for _ in 0..count {
            let offset = rolls.angle().direction() * (room_for(count) * rolls.fraction());
            let beside = |at: Vec2| {
                if ground.is_open(at + offset) && ground.is_clear(at, at + offset) { at + offset } else { at }
            };
            let unit = Unit::new(owner, kind, beside(gate), &self.balance);
            recruits.push(match source {
                Some((cargo, goal)) => Unit { task: Task::Gather, cargo, goal, way: goal, ..unit },
                None if rally == pos => unit,
                None => Unit { task: Task::AttackMove, goal: beside(way), way, room, ..unit },
            });
        }
        self.enlist(recruits);
        credit(&mut self.players.units_trained, owner, count);
        Event::Trained { owner, kind, at: gate }
    }

    /// Adds units. Never inlined, as a row of many columns takes much code.
    #[inline(never)]
    pub(crate) fn enlist(&mut self, units: Vec<Unit>) {
        self.units.extend(units);
    }
}
