//! The shipped nginx.conf, with two relays behind it.

use std::{
    fs,
    io::ErrorKind,
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use tempfile::TempDir;

use crate::{bot::*, proxy::Proxy, support::*, web::*};

/// Where nginx listens. Nothing else uses this address, so a port that is held on 127.0.0.1 is free on it.
const FRONT: &str = "127.0.0.9";

struct Cluster {
    nginx: Process,
    relays: [Relay; 2],
    /// They give the relays addresses that outlast a restart.
    fronts: [Proxy; 2],
    authority: Authority,
    address: String,
    _port: TcpListener,
    folder: TempDir,
}

impl Cluster {
    fn start(flags: &str) -> Self {
        let words = format!("--proxy 127.0.0.1 {flags}");
        let relay =
            |()| Relay::with(|serve| serve.args(words.split_whitespace()).env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN));
        let (relays, folder) = ([(); 2].map(relay), tempfile::tempdir().unwrap());
        let (fronts, authority) = (relays.each_ref().map(|relay| Proxy::to(&relay.address)), Authority::named("ours"));
        authority.certify(&host(FRONT), folder.path());
        let port = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, here) = (format!("{FRONT}:{}", port.local_addr().unwrap().port()), folder.path().display());

        let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let scratch = String::from_iter(kinds.map(|kind| format!("{kind}_temp_path {here}/{kind};")));
        let mut config = fs::read_to_string(root().join("deploy/nginx.conf")).unwrap();
        for (shipped, ours) in [
            ("listen 443", format!("listen {address}")),
            ("10.0.0.11:7070", fronts[0].address.clone()),
            ("10.0.0.12:7070", fronts[1].address.clone()),
            ("/etc/ssl/phalanx", here.to_string()),
            ("/var/log/nginx", here.to_string()),
            ("/run/nginx.pid", format!("{here}/nginx.pid")),
            ("\nhttp {", format!("\nhttp {{ {scratch}")),
        ] {
            assert!(config.contains(shipped), "{shipped}");
            config = config.replace(shipped, &ours);
        }
        fs::write(folder.path().join("nginx.conf"), config).unwrap();

        Self { nginx: nginx(folder.path(), &address), relays, fronts, authority, address, _port: port, folder }
    }

    fn web(&self) -> Web {
        Web::at(&self.address).trusting(&self.authority)
    }

    fn run(&self, command: &str, words: &str) -> Command {
        let mut command = phalanx(&format!("{command} wss://{} {words}", self.address));
        command.env("SSL_CERT_FILE", self.authority.root()).current_dir(&self.folder);
        command
    }

    /// The one relay that has a room.
    #[track_caller]
    fn home(&self, room: &str) -> usize {
        let has = |relay: &Relay| relay.web().admin().get(&format!("/admin/rooms/{}", encoded(room))).status == 200;
        let homes = self.relays.each_ref().map(has);
        assert!(homes[0] != homes[1], "{room}: {homes:?}");
        usize::from(homes[1])
    }

    /// Books rooms until each relay has one, and returns those two.
    fn a_room_on_each(&self, booking: &serde_json::Value) -> [String; 2] {
        let mut found = [None, None];
        for name in (0..60).map(|number| format!("room-{number}")) {
            self.web().admin().put(&format!("/admin/rooms/{name}"), booking).json(201);
            found[self.home(&name)] = Some(name.clone());
            if let [Some(first), Some(second)] = found {
                return [first, second];
            }
        }
        panic!("all rooms landed on one relay");
    }
}

fn nginx(folder: &Path, address: &str) -> Process {
    // One process in the foreground, so that nothing is left when it is killed.
    let config = folder.join("nginx.conf");
    let arguments = ["-c", config.to_str().unwrap(), "-e", "stderr", "-g", "daemon off; master_process off;"];
    let spawn = |program: &str| Command::new(program).args(arguments).spawn().map(Process);
    let mut nginx = match spawn("nginx") {
        Err(error) if error.kind() == ErrorKind::NotFound => spawn("/usr/sbin/nginx"),
        started => started,
    }
    .expect("this test needs nginx, which tests/install-tools.sh installs");
    eventually("nginx listens", || {
        assert_eq!(nginx.0.try_wait().unwrap(), None, "nginx has ended");
        TcpStream::connect(address).ok()
    });
    nginx
}

fn encoded(room: &str) -> String {
    utf8_percent_encode(room, NON_ALPHANUMERIC).to_string()
}

#[test]
fn whole_rooms_land_on_both_relays_and_their_files_are_found() {
    let mut cluster = Cluster::start("");
    let rooms = cluster.a_room_on_each(&json!({ "game": "minimal", "seats": 2, "settings": { "rate": 200 } }));
    let bot = |cluster: &Cluster, room: &str, flags: &str| {
        Bot::of(&mut cluster.run("bot", &format!("--game minimal --prints --room {room} {flags}")))
    };
    let mut pairs = rooms.each_ref().map(|room| [(); 2].map(|()| bot(&cluster, room, "")));
    for (index, (room, [a, b])) in rooms.iter().zip(&mut pairs).enumerate() {
        a.reach(100);
        let mut late = bot(&cluster, room, "--observe");
        late.reach(a.turn() + 20);
        late.tell("fetching a snapshot");
        b.reach(late.turn());
        assert!(b.prints.seen.contains(&late.prints.seen) && !late.prints.seen.starts_with("1 "));
        assert_eq!((cluster.home(room), cluster.relays[index].journals().len()), (index, 1));

        let listed = cluster.run("matches", &format!("--room {room} --json")).finish().json();
        let id = listed["matches"][0]["id"].as_str().unwrap();
        cluster.run("matches", id).finish().ok();
        // Wherever the first try goes, the file is found.
        assert!(rooms.iter().all(|first| cluster.web().get(&format!("/matches/{id}.phx?room={first}")).status == 200));
        let pack = format!("a pack that only relay {index} has");
        let stored =
            cluster.web().admin().send("POST", &format!("/admin/rooms/{room}/packs"), pack.as_bytes()).json(201);
        let path = format!("/packs/{}", stored["digest"].as_str().unwrap());
        assert!(rooms.iter().all(|first| cluster.web().get(&format!("{path}?room={first}")).text() == pack));
    }
    let web = cluster.web();
    assert_eq!(web.get("/rooms.json").json(200).as_array().unwrap().len(), 1);
    assert_eq!([web.get("/").status, web.get("/metrics").status, web.get("/packs/00").status], [200, 404, 404]);
    assert_eq!(web.with("Origin", &format!("https://{}", cluster.address)).get("/games.json").status, 200);

    // While a relay is down, its rooms wait for it. Pages come from the other.
    cluster.fronts[0].retarget(None);
    cluster.relays[0].kill();
    assert_eq!(web.get(&format!("/rooms/{}", rooms[0])).status, 502);
    assert_eq!(web.get(&format!("/play.html?room={}", rooms[0])).status, 200);
    bot(&cluster, &rooms[0], "--observe").end().fails_with("it answers with 502 Bad Gateway");
    cluster.relays[0].restart();
    cluster.fronts[0].retarget(Some(&cluster.relays[0].address));
    for [a, _] in &mut pairs {
        let turn = a.turn();
        a.reach(turn + 50);
    }
    assert_eq!((cluster.home(&rooms[0]), cluster.relays[1].journals().len()), (0, 1));
}

#[test]
fn the_matches_of_a_relay_that_is_marked_down_go_on_on_the_other() {
    let mut cluster = Cluster::start("");
    let mut bots = [None, None];
    for room in (0..60).map(|number| format!("room-{number}")) {
        let flags = format!("--game minimal --seats 1 --rate 200 --prints --room {room}");
        let mut bot = Bot::of(&mut cluster.run("bot", &flags));
        bot.reach(20);
        let home = cluster.home(&room);
        bots[home] = Some((room, bot));
        if bots.iter().all(Option::is_some) {
            break;
        }
    }
    cluster.fronts[0].retarget(None);
    cluster.relays[0].kill();
    cluster.nginx.kill();
    let (path, server) = (cluster.folder.path().join("nginx.conf"), format!("server {} ", cluster.fronts[0].address));
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(&server, &format!("{server}down "))).unwrap();
    cluster.nginx = nginx(cluster.folder.path(), &cluster.address);

    for (room, mut bot) in bots.map(Option::unwrap) {
        let path = format!("/admin/rooms/{room}");
        eventually("the room is there", || (cluster.relays[1].web().admin().get(&path).status == 200).then_some(()));
        let mut late = Bot::of(&mut cluster.run("bot", &format!("--game minimal --prints --observe --room {room}")));
        late.reach(bot.turn() + 50);
        bot.reach(late.turn());
        assert!(bot.prints.seen.contains(&late.prints.seen));
    }
}

#[test]
fn a_name_has_one_relay_however_it_is_encoded_and_on_every_route() {
    let cluster = Cluster::start("");
    let (web, booking) = (cluster.web().admin(), json!({ "game": "minimal", "seats": 1, "settings": { "rate": 0 } }));
    let patterns = ["it's (#)", "ö-#.~", "eu/#", "#/results", "#/seats", "/#//", "#%2F?"];
    // With four of each kind, one that is hashed in two ways would hardly go unseen.
    for name in patterns.iter().flat_map(|pattern| ["a", "b", "c", "d"].map(|letter| pattern.replace('#', letter))) {
        let lower = String::from_iter(name.bytes().map(|byte| format!("%{byte:02x}")));
        let id = web.put(&format!("/admin/rooms/{lower}"), &booking).json(201)["id"].clone();
        cluster.run("bot", "--game minimal --seats 1 --turns 1 --room").arg(&name).finish().ok();
        let (home, id) = (&cluster.relays[cluster.home(&name)], id.as_str().unwrap());
        assert!(home.data.path().join(format!("matches/{id}.phx")).exists(), "{name}");
        assert_eq!(web.get(&format!("/admin/rooms/{}/matches/{id}.phx", encoded(&name))).status, 200, "{name}");
    }
    for name in ["..", "../a", "a/./b"] {
        cluster
            .run("bot", "--game minimal --room")
            .arg(name)
            .finish()
            .fails_with("400 Bad Request: a room's name must not");
    }
}

#[test]
fn a_forwarded_address_counts_only_from_the_configured_proxy() {
    let cluster = Cluster::start("--store-requests 2");
    let [room, _] = cluster.a_room_on_each(&json!({ "game": "minimal", "seats": 1 }));
    let path = format!("/matches.json?room={room}");
    // Each request claims another address, and would have an allowance of its own if that were believed.
    let runs_out =
        |web: &Web| (10..40).any(|n| web.with("X-Forwarded-For", &format!("127.0.1.{n}")).get(&path).status == 429);

    assert!(runs_out(&cluster.web().coming_from("127.0.0.2")));
    assert_eq!(cluster.web().coming_from("127.0.0.3").get(&path).status, 200);

    let direct = cluster.relays[0].web();
    assert!(runs_out(&direct.coming_from("127.0.0.4")));
    assert_eq!(direct.coming_from("127.0.0.5").with("X-Forwarded-For", "127.0.0.4").get(&path).status, 200);
    assert!(!runs_out(&direct.coming_from("127.0.0.1")));
    assert_eq!(direct.coming_from("127.0.0.4").with("X-Forwarded-For", "127.0.0.1").get("/metrics").status, 403);
}
