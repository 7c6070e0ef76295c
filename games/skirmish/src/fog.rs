//! The fog of war: what a thin client is told. It is no part of the rules, and the computer player sees through it.
//!
//! `www/views/skirmish/fog.js` draws the fog by the same rule.

use phalanx_core::*;

use crate::{Activity, Event, Plan, Skirmish, ground::Ground};

/// Tiles along a side of the largest map that can be seen: a row of them is one word.
const MAX_SIDE: usize = 64;
/// A seat sees this many paces further than anything looks or shoots, so that it is warned before a fight begins.
const WARNING: i32 = 2;
/// How far a thin client's guess at a unit's place may be off. A unit is a pace wide, so this is hardly seen.
const TOLERANCE: Fix32 = Fix32::lit("0.25");

/// The tiles that one seat sees.
struct Vision<'a> {
    ground: Ground<'a>,
    /// For each row of tiles, a bit for each column.
    rows: [u64; MAX_SIDE],
}

impl<'a> Vision<'a> {
    /// A disc round each tile that holds a unit or a finished building of the seat. A site sees nothing, as it can be
    /// laid out anywhere and taken back for its full price.
    #[inline(never)]
    fn new(world: &'a Skirmish, seat: Option<Seat>) -> Self {
        let (ground, balance, buildings) = (world.ground(), &*world.balance, &world.buildings);
        let mut eyes = [0u64; MAX_SIDE];
        let mut open = |cell: Cell| {
            if let Some((y, bit)) = bit_of(cell) {
                eyes[y] |= bit;
            }
        };
        for (&owner, &pos) in world.units.owner.iter().zip(&world.units.pos) {
            if Some(owner) == seat {
                open(ground.cell(pos));
            }
        }
        for row in (0..buildings.len()).filter(|&row| Some(buildings.owner[row]) == seat) {
            if buildings.work_left[row] == 0 {
                ground.footprint(buildings.pos[row], world.size_of(row)).for_each(&mut open);
            }
        }

        let weapons = balance.units.iter().map(|it| it.weapon).chain(balance.buildings.iter().map(|it| it.weapon));
        let reach = weapons.fold(balance.sight, |most, weapon| most.max(weapon.range)).ceil() + WARNING;
        // One more, as both who sees and who is seen may stand at the edge of a tile.
        let radius = (reach.max(0) as usize).div_ceil(ground.tile as usize).min(MAX_SIDE) + 1;
        let (mut rows, mut half_width) = ([0; MAX_SIDE], 0);
        for dy in (0..=radius).rev() {
            while (half_width + 1) * (half_width + 1) + dy * dy <= radius * (radius + 1) {
                eyes.iter_mut().for_each(|row| *row |= *row << 1 | *row >> 1);
                half_width += 1;
            }
            for y in dy..MAX_SIDE {
                rows[y] |= eyes[y - dy];
                rows[y - dy] |= eyes[y];
            }
        }
        Self { ground, rows }
    }

    #[inline]
    fn has(&self, cell: Cell) -> bool {
        bit_of(cell).is_some_and(|(y, bit)| self.rows[y] & bit != 0)
    }

    #[inline(never)]
    fn sees(&self, point: Vec2) -> bool {
        self.has(self.ground.cell(point))
    }

    /// Whether any tile of a building is in sight.
    #[inline(never)]
    fn sees_part(&self, centre: Vec2, size: u8) -> bool {
        self.ground.footprint(centre, size).any(|cell| self.has(cell))
    }
}

#[inline]
fn bit_of(cell: Cell) -> Option<(usize, u64)> {
    let (x, y) = (cell.x.cast_unsigned() as usize, cell.y.cast_unsigned() as usize);
    (x < MAX_SIDE && y < MAX_SIDE).then(|| (y, 1 << x))
}

impl Skirmish {
    /// As [`Self::can_build`], going only by what the seat sees.
    pub(crate) fn seems_buildable(&self, seat: Seat, plan: Plan) -> Result<(), Refusal> {
        let vision = Vision::new(self, Some(seat));
        self.can_build(seat, plan, &|cell| vision.has(cell) || vision.ground.index(cell).is_none())
    }

    pub(crate) fn hide_from(&self, seat: Option<Seat>, sight: &mut Sight<'_, Event>) {
        let (units, buildings, players) = (&self.units, &self.buildings, &self.players);
        sight.extrapolate(&units.pos, TOLERANCE);
        // No page draws these, and a way that was found leads round what is in the fog.
        for column in [&units.goal, &units.way, &units.waypoint] {
            sight.hide_column(column);
        }
        sight.hide_column(&units.room);
        sight.hide_column(&units.target);
        sight.hide_column(&units.site);
        sight.hide_column(&buildings.reload);
        sight.hide_column(&players.alarm);
        sight.hide_column(&players.temper);
        if self.is_over() {
            return;
        }

        let (vision, foreign) = (Vision::new(self, seat), |owner: Seat| Some(owner) != seat);
        let in_fog: &dyn Fn(Cell) -> bool = &|cell| !vision.has(cell);
        sight.hide_cells(&self.tiles, in_fog);
        sight.hide_cells(&self.stock, in_fog);

        let enemy = |row: usize| foreign(units.owner[row]);
        sight.hide_rows(units, |row| enemy(row) && !vision.sees(units.pos[row]));
        sight.hide_fields(&units.task, enemy);
        sight.hide_fields(&units.cargo, |row| enemy(row) && units.load[row] == 0);
        // An old aim says where the unit has been.
        let at_rest = |row: usize| matches!(units.activity[row], Activity::Idle | Activity::Walking);
        sight.hide_fields(&units.aim, |row| enemy(row) && (at_rest(row) || !vision.sees(units.aim[row])));

        let enemy = |row: usize| foreign(buildings.owner[row]);
        sight.hide_rows(buildings, |row| enemy(row) && !vision.sees_part(buildings.pos[row], self.size_of(row)));
        sight.hide_fields(&buildings.queue, enemy);
        sight.hide_fields(&buildings.progress, enemy);
        sight.hide_fields(&buildings.rally, enemy);

        // All but `place` and `turns`, which follow from the defeats that everybody hears of.
        for column in [
            &players.gold,
            &players.wood,
            &players.population,
            &players.housing,
            &players.gold_gathered,
            &players.wood_gathered,
            &players.units_trained,
            &players.units_killed,
            &players.units_lost,
            &players.buildings_built,
            &players.buildings_razed,
            &players.buildings_lost,
        ] {
            sight.hide_fields(column, |row| foreign(Seat(row as u16)));
        }

        sight.hide_events(|event| match *event {
            Event::TreeCut { at, .. } => !vision.sees(at),
            Event::Shot { owner, from, to, .. } => foreign(owner) && !(vision.sees(from) && vision.sees(to)),
            Event::Died { owner, at, .. } | Event::Built { owner, at, .. } | Event::Destroyed { owner, at, .. } => {
                foreign(owner) && !vision.sees(at)
            }
            Event::Trained { owner, .. } | Event::UnderAttack { owner, .. } => foreign(owner),
            Event::Defeated { .. } => false,
        });
        if seat.is_none() {
            // These answer for a seat.
            sight.hide_query("can_build");
            sight.hide_query("can_train");
        }
    }
}
