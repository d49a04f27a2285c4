//! What an entry says about its server's login, in any client's spelling.

use crate::model::ServerSpec;

pub(crate) struct OAuthSettings {
    /// Its client logs in without the server's metadata, or not at all.
    pub skips_discovery: bool,
    /// As written, with any variable in it.
    pub client_id: Option<String>,
    /// Where its authorization server's metadata is, if the entry says.
    pub metadata_url: Option<String>,
    pub callback_port: Option<u16>,
    pub scopes: Vec<String>,
}

impl OAuthSettings {
    pub(crate) fn of(spec: &ServerSpec) -> Self {
        let text = |pointers: &[&str]| {
            pointers
                .iter()
                .find_map(|pointer| spec.node.at(pointer)?.scalar_text().filter(|text| !text.is_empty()))
        };
        let has_own_addresses = text(&["/oauth/authServerMetadataUrl", "/oauth/authorizationUrl"]).is_some();
        let has_provider =
            text(&["/authProviderType"]).is_some_and(|provider| provider != "dynamic_discovery");
        let mut scopes = Vec::new();
        for pointer in ["/oauth/scopes", "/oauth/scope", "/auth/scopes", "/scopes", "/oauthScopes"] {
            if let Some(node) = spec.node.at(pointer) {
                let texts = node.items().iter().chain([node]).filter_map(|node| node.as_str());
                scopes.extend(texts.flat_map(str::split_whitespace).map(str::to_owned));
            }
        }
        Self {
            skips_discovery: text(&["/oauth"]) == Some("false") || has_own_addresses || has_provider,
            client_id: text(&["/oauth/clientId", "/oauth/client_id", "/auth/CLIENT_ID"])
                .map(str::to_owned)
                .or_else(|| client_of_bridge(spec)),
            metadata_url: text(&["/oauth/authServerMetadataUrl"]).map(str::to_owned),
            callback_port: text(&["/oauth/callbackPort", "/oauth/callback_port"])
                .and_then(|port| port.parse().ok()),
            scopes,
        }
    }
}

/// mcp-remote takes a registered client as JSON, or as `@FILE`, which is not read and so stands as a variable would.
fn client_of_bridge(spec: &ServerSpec) -> Option<String> {
    let mut words = spec.command.iter().skip_while(|word| word.text != "--static-oauth-client-info");
    let client: serde_json::Value = words.nth(1)?.text.parse().unwrap_or_default();
    Some(client["client_id"].as_str().unwrap_or("${client_id}").to_owned())
}
