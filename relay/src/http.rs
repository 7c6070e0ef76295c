//! The relay's routes.

use bytes::Bytes;
use http_body_util::Full;
use hyper::{Method, Request, Response, StatusCode, body::Incoming, header};
use percent_encoding::percent_decode_str;
use phalanx_netcode::limits::check_name;
use serde_json::{Value, json};

use crate::{Relay, link};

type Reply = hyper::http::Result<Response<Full<Bytes>>>;

const TEXT: &str = "text/plain; charset=utf-8";

pub(crate) fn respond(relay: &Relay, request: Request<Incoming>) -> Reply {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return error(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served".into());
    }
    let Ok(path) = percent_decode_str(request.uri().path()).decode_utf8().map(String::from) else {
        return error(StatusCode::BAD_REQUEST, "the path is not UTF-8".into());
    };
    let path = path.strip_prefix('/').unwrap_or(&path);
    if let Some(room) = path.strip_prefix("rooms/") {
        return upgrade(relay, room, request);
    }
    let site = &relay.site;
    let digest = path.strip_prefix("modules/").and_then(|file| file.strip_suffix(".wasm")?.parse().ok());
    if let Some(module) = digest.and_then(|digest| site.modules.get(&digest)) {
        return reply(StatusCode::OK, "application/wasm", "public, max-age=31536000, immutable", module.clone());
    }
    let path = if path.is_empty() { "index.html" } else { path };
    let body = match path {
        "games.json" => list(site.games.iter().map(|(name, module)| json!({ "name": name, "module": module.to_string() }))),
        "rooms.json" => list(relay.rooms.list().into_iter().map(|(name, room)| {
            let (game, module) = (room.game.name, room.game.module.to_string());
            json!({ "name": name, "game": game, "module": module, "taken": room.taken, "seats": room.seats, "started": room.started })
        })),
        _ => match site.files.get(path) {
            Some(file) => file.clone(),
            None => return error(StatusCode::NOT_FOUND, "there is no such page".into()),
        },
    };
    reply(StatusCode::OK, media_type(path), "no-cache", body)
}

fn upgrade(relay: &Relay, room: &str, request: Request<Incoming>) -> Reply {
    if let Err(problem) = check_name("a room's name", room) {
        return error(StatusCode::BAD_REQUEST, problem);
    }
    match hyper_tungstenite::upgrade(request, Some(link::config())) {
        Ok((response, socket)) => {
            let (rooms, room) = (relay.rooms.clone(), room.to_owned());
            tokio::spawn(async move {
                if let Ok(socket) = socket.await {
                    link::run(socket, &rooms, &room).await;
                }
            });
            Ok(response)
        }
        Err(problem) => error(StatusCode::BAD_REQUEST, format!("a room is reached by websocket: {problem}")),
    }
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
