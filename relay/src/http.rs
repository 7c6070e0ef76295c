//! The relay's routes.

use std::{io, sync::Arc};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{HeaderMap, Method, Request, Response, StatusCode, body::Incoming, header};
use percent_encoding::percent_decode_str;
use phalanx_netcode::{Digest, GameId, RoomInfo, limits::check_name};
use serde_json::{Value, json};

use crate::{
    Store,
    archive::{self, Asker},
    link,
    resource::Resource,
    rooms::Rooms,
    task::blocking,
};

type Reply = hyper::http::Result<Response<Full<Bytes>>>;

const TEXT: &str = "text/plain; charset=utf-8";

pub(crate) async fn respond(rooms: Arc<Rooms>, request: Request<Incoming>) -> Reply {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return error(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served".into());
    }
    let Ok(path) = percent_decode_str(request.uri().path()).decode_utf8().map(String::from) else {
        return error(StatusCode::BAD_REQUEST, "the path is not UTF-8".into());
    };
    let path = path.strip_prefix('/').unwrap_or(&path);
    if let Some(room) = path.strip_prefix("rooms/") {
        return match check_name("a room's name", room) {
            Err(problem) => error(StatusCode::BAD_REQUEST, problem),
            Ok(()) if hyper_tungstenite::is_upgrade_request(&request) => upgrade(rooms, room.into(), request),
            Ok(()) => look_up(&rooms, room),
        };
    }
    let module = path.strip_prefix("modules/").and_then(|file| file.strip_suffix(".wasm"));
    if let Some(digest) = module.or(path.strip_prefix("packs/")).and_then(|digest| digest.parse().ok()) {
        return asset(&rooms, digest, media_type(path), request.headers()).await;
    }
    if path == "matches.json" {
        let list = |store: &dyn Store, asker: &Asker| Ok(Some(archive::list(store, asker)?.to_string().into()));
        return from_store(&rooms, Asker::new(&request), media_type(path), list).await;
    }
    if let Some(id) = path.strip_prefix("matches/").and_then(|file| file.strip_suffix(".phx")?.parse().ok()) {
        let file = move |store: &dyn Store, asker: &Asker| archive::file(store, asker, id);
        return from_store(&rooms, Asker::new(&request), media_type(path), file).await;
    }
    if path == "reports.json" {
        let list = |store: &dyn Store, asker: &Asker| Ok(Some(archive::reports(store, asker)?.to_string().into()));
        return from_store(&rooms, Asker::new(&request), media_type(path), list).await;
    }
    if let Some(name) = path.strip_prefix("reports/").and_then(|file| file.strip_suffix(".phx")?.parse().ok()) {
        let file = move |store: &dyn Store, asker: &Asker| archive::report(store, asker, &name);
        return from_store(&rooms, Asker::new(&request), media_type(path), file).await;
    }
    let (site, path) = (&rooms.site, if path.is_empty() { "index.html" } else { path });
    let body = match path {
        "games.json" => site.games(),
        "rooms.json" => list(rooms.list().iter().map(|(name, room)| live(name, room))),
        _ => match site.files.get(path) {
            Some(file) => return serve(file, media_type(path), "no-cache", request.headers()).await,
            None => return error(StatusCode::NOT_FOUND, "there is no such page".into()),
        },
    };
    reply(StatusCode::OK, media_type(path), "no-cache", body)
}

fn upgrade(rooms: Arc<Rooms>, room: String, request: Request<Incoming>) -> Reply {
    match hyper_tungstenite::upgrade(request, Some(link::config())) {
        Ok((response, socket)) => {
            tokio::spawn(async move {
                if let Ok(socket) = socket.await {
                    link::run(socket, &rooms, &room).await;
                }
            });
            Ok(response)
        }
        Err(problem) => error(StatusCode::BAD_REQUEST, format!("the websocket handshake is malformed: {problem}")),
    }
}

fn look_up(rooms: &Rooms, name: &str) -> Reply {
    let stored = || {
        rooms.store.find(name, None).map(|stored| listing(name, &stored.game, [0, stored.seats], true, stored.locked))
    };
    match rooms.info(name).map(|room| live(name, &room)).or_else(stored) {
        Some(room) => reply(StatusCode::OK, "application/json", "no-cache", room.to_string().into()),
        None => error(StatusCode::NOT_FOUND, "there is no such room".into()),
    }
}

fn live(name: &str, room: &RoomInfo) -> Value {
    listing(name, &room.game, [room.taken, room.seats], room.started, room.locked)
}

fn listing(name: &str, game: &GameId, [taken, seats]: [u16; 2], started: bool, locked: bool) -> Value {
    json!({ "name": name, "game": game.name, "module": game.module.to_string(), "packs": archive::packs(game),
        "taken": taken, "seats": seats, "started": started, "locked": locked })
}

async fn asset(rooms: &Rooms, digest: Digest, media_type: &str, headers: &HeaderMap) -> Reply {
    let store = rooms.store.clone();
    let found = match rooms.site.modules.get(&digest).cloned().or_else(|| rooms.uploads.get(digest)) {
        Some(module) => Ok(Some(module)),
        None => blocking(move || store.asset(digest)).await.map(|asset| Some(rooms.uploads.add(digest, asset?.into()))),
    };
    match found {
        Ok(Some(asset)) => serve(&asset, media_type, "public, max-age=31536000, immutable", headers).await,
        Ok(None) => error(StatusCode::NOT_FOUND, "there is no such module or pack".into()),
        Err(problem) => store_failed(&problem),
    }
}

/// Answers with a file, compressed as far as the request allows, unless the asker has it already.
async fn serve(file: &Arc<Resource>, media_type: &str, caching: &str, headers: &HeaderMap) -> Reply {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (status, (coding, body)) = if text(header::IF_NONE_MATCH).split(',').any(|tag| tag.trim() == file.tag()) {
        (StatusCode::NOT_MODIFIED, (None, Bytes::new()))
    } else {
        (StatusCode::OK, file.encoded(text(header::ACCEPT_ENCODING)).await)
    };
    let mut response = reply(status, media_type, caching, body)?;
    let always = [(header::ETAG, file.tag()), (header::VARY, "accept-encoding")];
    for (name, value) in always.into_iter().chain(coding.map(|coding| (header::CONTENT_ENCODING, coding))) {
        response.headers_mut().insert(name, value.parse()?);
    }
    Ok(response)
}

/// Answers with what `read` finds in the store. That may depend on a password, so no cache must keep it.
async fn from_store(
    rooms: &Rooms,
    asker: Asker,
    media_type: &str,
    read: impl FnOnce(&dyn Store, &Asker) -> io::Result<Option<Vec<u8>>> + Send + 'static,
) -> Reply {
    let store = rooms.store.clone();
    match blocking(move || read(&*store, &asker)).await {
        Ok(Some(bytes)) => reply(StatusCode::OK, media_type, "no-store", bytes.into()),
        Ok(None) => error(StatusCode::NOT_FOUND, "there is no such file, or its room has a password".into()),
        Err(problem) => store_failed(&problem),
    }
}

fn store_failed(problem: &io::Error) -> Reply {
    error(StatusCode::INTERNAL_SERVER_ERROR, format!("the store failed: {}", problem.kind()))
}

fn list(items: impl Iterator<Item = Value>) -> Bytes {
    items.collect::<Value>().to_string().into()
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("webp") => "image/webp",
        _ => "application/octet-stream",
    }
}

fn error(status: StatusCode, text: String) -> Reply {
    reply(status, TEXT, "no-store", text.into())
}

fn reply(status: StatusCode, media_type: &str, caching: &str, body: Bytes) -> Reply {
    (Response::builder().status(status).header(header::CONTENT_TYPE, media_type))
        .header(header::CACHE_CONTROL, caching)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .body(Full::new(body))
}
