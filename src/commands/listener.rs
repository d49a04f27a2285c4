//! An HTTP server that only this machine's own programs and pages can use.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use url::{Host, Url};

use crate::error::{Result, bail, cause, error};
use crate::limits;
use crate::text::fmt;

pub(crate) type Reply = Response<UnsyncBoxBody<Bytes, std::io::Error>>;

pub(crate) fn reply(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()).map_err(|never| match never {}).boxed_unsync());
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(media_type));
    reply
}

pub(crate) fn refusal(status: StatusCode, message: &str) -> Reply {
    reply(status, "text/plain; charset=utf-8", format!("mcp-muster: {message}\n"))
}

/// Whether an origin names this machine in a way that no DNS record can change.
fn is_local(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

pub(crate) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    /// `wanted` is a port, or a loopback address with one.
    pub(crate) async fn bind(wanted: &str) -> Result<Self> {
        let port = wanted.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
        let address =
            port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| wanted.parse());
        let Some(address) = address.ok().filter(|address| address.ip().is_loopback()) else {
            bail!(
                "--listen takes a port, or a loopback address such as 127.0.0.1:8080, not {}",
                fmt::quote(wanted)
            );
        };
        let cannot = |failure| {
            error!("cannot listen on {address}: {}. Choose another port with --listen.", cause(&failure))
        };
        Self::at(address).await.map_err(cannot)
    }

    pub(crate) async fn at(address: SocketAddr) -> std::io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// Answers each request whose `Host` and `Origin` are local and whose body has at most `limit` bytes.
    pub(crate) async fn serve<A, F>(self, limit: usize, answer: A) -> Infallible
    where
        A: Fn(Request<Bytes>) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Reply> + Send,
    {
        loop {
            let Ok((stream, _)) = self.socket.accept().await else {
                // Out of open files, most likely, which passes.
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let answer = answer.clone();
            let service = hyper::service::service_fn(move |request| {
                let answer = answer.clone();
                async move {
                    Ok::<_, Infallible>(match admit(request, limit).await {
                        Ok(request) => answer(request).await,
                        Err((status, message)) => refusal(status, &message),
                    })
                }
            });
            let mut http = hyper::server::conn::http1::Builder::new();
            tokio::spawn(http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
        }
    }
}

async fn admit(request: Request<Incoming>, limit: usize) -> Result<Request<Bytes>, (StatusCode, String)> {
    let (head, mut body) = request.into_parts();
    let text = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    if !text(header::HOST).is_some_and(|host| is_local(&format!("http://{host}"))) {
        return Err((StatusCode::FORBIDDEN, "the Host header must name localhost".into()));
    }
    if text(header::ORIGIN).is_some_and(|origin| !is_local(origin)) {
        return Err((StatusCode::FORBIDDEN, "requests from other sites are refused".into()));
    }
    let (mut bytes, mut seen) = (Vec::new(), 0);
    // Some of the excess is read and dropped, or a client that is still sending would see a reset and no refusal.
    while seen <= 4 * limit
        && let Some(frame) = body.frame().await
    {
        let frame = frame.map_err(|_| (StatusCode::BAD_REQUEST, "the request was cut off".to_owned()))?;
        let data = frame.into_data().unwrap_or_default();
        seen += data.len();
        if seen <= limit {
            bytes.extend_from_slice(&data);
        }
    }
    if seen > limit {
        let message = format!("the request is larger than the limit of {} MiB", limit / limits::MIB);
        return Err((StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(Request::from_parts(head, bytes.into()))
}
