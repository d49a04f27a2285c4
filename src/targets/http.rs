//! What can be wrong with a server's HTTP, beneath its messages.

use Loss::{Detail, Server};
use Target::{ClaudeDesktop, Mcp};

use super::construct::{constructs, may_lose};
use super::sources::SPEC;
use crate::model::{Loss, Target};

constructs! {
    NOTIFICATION_200 "200 for a notification" seen "server/http-notification-200-null" ". S . .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    NOTIFICATION_TEXT "200 and plain text for a notification" seen "server/http-notification-200-text" ". S . S- .-- ..." [may_lose(Mcp, Server, SPEC)]
    NOTIFICATION_ANSWERED "200 and a well-formed response for a notification" seen "server/http-answers-notification" ". . . .- .-- ..." []
    ODD_RECEIPT "204, or 202 with a body, for a notification" seen "server/http-notification-204" ". . . .- .-- ..." []
    GET_UNAUTHORIZED "401 for a GET alone" seen "server/http-get-401" "S . S .- .-- ..." [may_lose(Mcp, Detail, SPEC)]
    GET_FAILS "Any other error but 404 and 405 for a GET" seen "server/http-get-400" ". . S .- .-- ..." []
    GET_WITHOUT_STREAM "404, a page or JSON for a GET" seen "server/http-get-404" ". . . .- .-- ..." []
    ODD_SESSION "A session id with a space" seen "server/http-session-space" ". . . .- .-- ..." []
    NON_ASCII_SESSION "A session id that is not ASCII" seen "server/http-session-latin-1" ". . . .- .-- ..S" []
    UNKNOWN_FIELD "An unknown field in an event stream" seen "server/http-stream-unknown-field" ". S . S- .-- ..." []
    LONE_RETURN "An event stream whose lines end in a carriage return alone" seen "server/http-stream-cr" "S . . .- S-- SS." []
    TEXT_EVENT "An event that is no JSON, before the answer" seen "server/http-stream-text-first" "S S S S- .-- ..S" [may_lose(Mcp, Server, SPEC)]
    TEXT_AFTER_ANSWER "An event that is no JSON, after the answer" seen "server/http-stream-text-last" "S . S .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    NAMED_EVENT "An event with data and another name than `message`, before the answer" seen "server/http-stream-named-text" ". S . S- .-- ..." []
    FALSE_GZIP "`Content-Encoding: gzip` on a body that is not" seen "server/http-false-gzip" ". S S S- S-- SSS" []
    REDIRECT "A 307 or 308 within the origin" seen "server/http-redirect-307" ". . . .- .-- ..." [
        may_lose(ClaudeDesktop, Server, "zoho/analytics-mcp-server#22, as a connector"),
    ]
    FOREIGN_REDIRECT "A 307 or 308 to another origin" seen "server/http-redirect-other-origin" ". S S .- .-- SSS" []
    FOREIGN_ORIGIN "A local server that takes a foreign `Origin` and `Host`" []
}
