//! The address on this machine that the browser comes back to (RFC 8252).

use std::collections::HashMap;
use std::time::Duration;

use hyper::StatusCode;
use oauth2::RedirectUrl;
use url::Url;

use crate::commands::console;
use crate::commands::listener::{Listener, refusal, reply};
use crate::error::{Result, bail, cause, error};
use crate::text::host;

const PATIENCE: Duration = Duration::from_secs(300);

/// The query of the browser's request.
pub(super) type Parameters = HashMap<String, String>;

pub(super) struct Callback {
    /// As the user wrote it, since an authorization server compares it exactly.
    pub uri: RedirectUrl,
    listener: Listener,
}

impl Callback {
    pub(super) async fn listen(wanted: Option<&str>) -> Result<Self> {
        let url = host::http_url(wanted.unwrap_or("http://127.0.0.1:0/callback"));
        let is_local =
            |url: &Url| url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1"));
        let Some(mut url) = url.filter(is_local) else {
            bail!("--redirect-uri takes an address such as http://localhost:8080/callback");
        };
        let port = url.port_or_known_default().unwrap_or_default();
        let listener = Listener::at((std::net::Ipv4Addr::LOCALHOST, port).into()).await;
        let listener =
            listener.map_err(|failure| error!("cannot listen on port {port}: {}", cause(&failure)))?;
        _ = url.set_port(Some(listener.address.port()));
        let as_written = wanted.filter(|_| port != 0).and_then(|text| RedirectUrl::new(text.to_owned()).ok());
        Ok(Self { uri: as_written.unwrap_or(RedirectUrl::from_url(url)), listener })
    }

    /// The first request that bears our `state`. Any other is turned away, and the wait goes on.
    pub(super) async fn wait(self, state: &str) -> Result<Parameters> {
        let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
        let (state, path) = (state.to_owned(), self.uri.url().path().to_owned());
        let serving = self.listener.serve(0, move |request| {
            let query = request.uri().query().unwrap_or_default();
            let parameters: Parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
            let answer = if request.uri().path() == path && parameters.get("state") == Some(&state) {
                _ = sender.send(parameters);
                reply(
                    StatusCode::OK,
                    "text/plain; charset=utf-8",
                    "You can close this tab, and go back to mcp-muster.\n",
                )
            } else {
                if request.uri().path() == path {
                    console::note("an answer without this login's \"state\" was turned away. Still waiting; Ctrl-C gives up");
                }
                refusal(StatusCode::BAD_REQUEST, "this is not the answer to the login that is under way")
            };
            std::future::ready(answer)
        });
        let answer = tokio::select! {
            never = serving => match never {},
            answer = tokio::time::timeout(PATIENCE, receiver.recv()) => answer.ok().flatten(),
        };
        // The page is written by another task, which an early exit would cut off.
        tokio::time::sleep(Duration::from_millis(100)).await;
        answer.ok_or_else(|| error!("the browser did not come back within five minutes"))
    }
}
