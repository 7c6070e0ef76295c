//! What a thin client receives while its army marches, between the real client, room and referee.

use anyhow::{Context, Result, ensure};
use phalanx_core::{Engine, Node, PieceId, Portable, Simulation, Vec2, compare};
use phalanx_simulator::{Game, Net};
use skirmish::{Group, Order, Skirmish};

use crate::report::{Row, Target};

const MARCHERS: f64 = 1000.0;

/// On any turn about a tenth of the army is stuck in the crowd or at a wall.
const ARMY: i64 = 1120;

/// The turns from one order to the next, which sends the army back.
const LEG_TURNS: u32 = 200;

/// The bytes of each column of the units that the client holds, by name.
fn units(mirror: &mut dyn Simulation, turn: u64) -> Result<Vec<(String, Vec<u8>)>> {
    let game = mirror.describe()?;
    let (part, info) = (0..).zip(&game.parts).find(|(_, info)| info.name == "units").context("there are no units")?;
    let (head, mut columns) = (mirror.branch(turn, Node::Part(part))?.head, Vec::new());
    for ((column, about), rows) in (0..).zip(&info.columns).zip(head) {
        let pieces = (0..compare::pieces(info, rows)).map(|index| mirror.piece(turn, PieceId { part, column, index }));
        columns.push((about.name.clone(), pieces.collect::<Result<Vec<_>, _>>()?.concat()));
    }
    Ok(columns)
}

pub fn marching(rows: &mut Vec<Row>) -> Result<()> {
    let mut net = Net::new(Game::of::<Skirmish>(&[("units", ARMY)]), 1);
    net.relays[0].refereed = true;
    let mut start = Engine::<Skirmish>::new();
    start.start(&net.setup)?;
    let table = start.describe()?.parts.into_iter().find(|part| part.name == "units").context("there are no units")?;
    let fields = table.columns.iter().filter(|column| column.name != "$slots");
    let row_bytes = fields.filter_map(|column| column.size).sum::<u32>() as usize;
    let world = start.world().context("no world")?;
    let (home, side) = (world.buildings.pos[0], world.tiles.width() as i32 * i32::from(world.balance.tile));
    let ends = [Vec2::int(side, side) - home, home];

    let player = net.join_thin();
    net.play(1);
    // One stretch between full syncs, so that exactly one is counted.
    let (turns, before) = (net.settings.sync_every, net[player].received.1);
    let (mut all_bytes, mut place_bytes, mut moved, mut places) = (0, 0, 0, Vec::new());
    for count in 0..turns {
        if count.is_multiple_of(LEG_TURNS) {
            let to = ends[(count / LEG_TURNS) as usize % 2];
            net[player].client.send(Order::Move { who: Group::Army, to }.to_bytes())?;
        }
        net.play(1);
        let turn = net[player].turn();
        let columns = units(net[player].client.simulation(), turn)?;
        all_bytes += columns.iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
        let (_, now) = columns.into_iter().find(|(name, _)| name == "pos").context("units have no places")?;
        moved += now.chunks(size_of::<Vec2>()).zip(places.chunks(size_of::<Vec2>())).filter(|(a, b)| a != b).count();
        place_bytes += now.len();
        places = now;
    }
    let each = |total: usize| total as f64 / f64::from(turns);
    ensure!(each(moved) >= MARCHERS, "only {:.0} units moved in a turn", each(moved));
    let received = each((net[player].received.1 - before) as usize);
    let row = Row::bytes(
        format!("a turn, with {:.0} of {} units on the move", each(moved), places.len() / size_of::<Vec2>()),
        received,
    );
    let row = row.against("every row in sight, less the hidden columns", each(all_bytes), Target::UpToPercent(5.0));
    let row =
        row.against("every row in sight, whole", each(place_bytes / size_of::<Vec2>() * row_bytes), Target::Beside);
    rows.push(row.against("their places alone", each(place_bytes), Target::Beside));
    Ok(())
}
