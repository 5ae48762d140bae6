//! The tools: each is a request of the library's, a description for the model, and a way to render the answer.
//!
//! There are never more than ten, since each costs every conversation its description.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolResponse, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;
use wellkept_core::Caller;
use wellkept_core::api::{self, Channel, Request, Signature};

use super::arguments;
use super::forms::Forms;
use super::reply::{Reply, failure, is_ai_tool};
use super::server::Server;
use super::stand_in::StandIn;
use crate::render::Renderer;
use crate::transport::blocking;

pub(super) static TOOLS: LazyLock<ToolRouter<Server>> = LazyLock::new(|| {
    ToolRouter::new()
        .with_route(tool::<api::Search>(
            "search",
            reads(),
            "Search the person's earlier conversations, notes and documents by words. Call it when they refer to \
            earlier work, or before you ask or decide something that may be settled.",
            Reply::found,
        ))
        .with_route(tool::<api::Recall>(
            "recall",
            reads(),
            "Search by meaning too, with the notes connected to each hit. Call it with a plain question when you do \
            not know the exact terms, or `search` found nothing.",
            Reply::found,
        ))
        .with_route(tool::<api::Show>(
            "show",
            reads(),
            "Open a citation or an id: a turn with those around it, a note with its quotes and receipt, a \
            conversation, a document or a space. Call it before you quote a hit.",
            Reply::shown,
        ))
        .with_route(tool::<api::Trace>(
            "trace",
            reads(),
            "Show what a note rests on, what depends on it, and its receipts. Call it before you rely on a flagged \
            note, or propose to change a decision.",
            Reply::trace,
        ))
        .with_route(tool::<api::Context>(
            "context",
            reads(),
            "A cited brief for one piece of work: the decisions, commitments, dissent and evidence that bear on it. \
            Call it once before a task that may have history.",
            Reply::brief,
        ))
        .with_route(tool::<api::Resume>(
            "resume",
            reads(),
            "Where the work on this branch stopped, what is left, and the accepted rules and decisions; or a handoff \
            or recap. Call it when the person takes up earlier work and you have no brief.",
            Reply::brief,
        ))
        .with_route(tool::<api::Why>(
            "why",
            reads(),
            "The conversation that wrote a line, a file or a commit: what was asked, the reason, and later \
            corrections. Call it before you change code whose purpose is unclear.",
            Reply::why,
        ))
        .with_route(tool::<api::Propose>(
            "remember",
            writes(),
            "Propose a note, which governs nothing until the person accepts it. Call it when they say \"remember \
            this\", or settle something that later work will need and the code will not show. Put their exact words \
            in `quote`.",
            Reply::proposed,
        ))
        .with_route(tool::<api::CompileHere>(
            "compile",
            writes(),
            "Read a batch of the person's unread conversations and propose what is worth keeping. Call it only when \
            they ask, first with no arguments.",
            Reply::portion,
        ))
        .with_route(review())
});

fn reads() -> ToolAnnotations {
    ToolAnnotations::new().read_only(true).destructive(false).open_world(false)
}

fn writes() -> ToolAnnotations {
    reads().read_only(false)
}

#[derive(serde::Deserialize, JsonSchema)]
struct NoArguments {}

fn review() -> ToolRoute<Server> {
    let description = "Let the person decide on waiting proposals, in forms of their tool or in their browser. Call it only \
        when they ask to review, or to open their memory. You cannot answer for them.";
    let tool = Tool::new("review", description, arguments::published(&json!({"type": "object", "properties": {}})));
    ToolRoute::new_dyn(tool.annotate(writes()), |call: ToolCallContext<'_, Server>| {
        Box::pin(async move {
            let caller = call.service.caller(Some(&call.request_context));
            let none =
                "No proposal can be decided in a form here. The person reviews in `kept review` or `kept serve`.";
            let outcome = match arguments::read(&Signature::new(), call.arguments.clone().unwrap_or_default(), None) {
                Ok(NoArguments {}) => Forms::under_way(&call).unwrap_or_default().ask(&call, &caller).await,
                Err(error) => Err(error.into()),
            };
            let opened = || call.service.stand_in.as_ref().and_then(|stand_in| stand_in.open_review());
            let told = || {
                Ok(Reply::told(opened().as_deref().unwrap_or(none))?
                    .into_result(!is_ai_tool(&call.request_context))
                    .into())
            };
            Ok(outcome
                .and_then(|asked| asked.map_or_else(told, Ok))
                .unwrap_or_else(|error| failure(&error, &caller).into()))
        })
    })
}

fn tool<R: Request + DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    annotations: ToolAnnotations,
    description: &'static str,
    render: fn(R::Answer, &Renderer) -> Result<Reply>,
) -> ToolRoute<Server> {
    let signature = Arc::new(Signature::<R>::new());
    let tool = Tool::new(name, description, arguments::published(signature.schema())).annotate(annotations);
    ToolRoute::new_dyn(tool, move |call: ToolCallContext<'_, Server>| {
        let signature = signature.clone();
        Box::pin(async move {
            let caller = call.service.caller(Some(&call.request_context));
            let (space, given) = (call.service.space.clone(), call.arguments.clone().unwrap_or_default());
            let (asking, stand_in) = (caller.clone(), call.service.stand_in.clone());
            let run = move || {
                let request = arguments::read(&signature, given, space)?;
                let mut reply = render(request.run(&asking, Channel::Mcp)?, &Renderer::new(asking.clock()))?;
                add_asides(&mut reply, name, &asking, stand_in.as_deref());
                Ok(reply)
            };
            Ok(answer(&call, &caller, run).await.unwrap_or_else(|error| failure(&error, &caller).into()))
        })
    })
}

/// Says how the person reviews, and at the start of a conversation what is due. `resume` has that already.
fn add_asides(reply: &mut Reply, tool: &str, caller: &Caller, stand_in: Option<&StandIn>) {
    if reply.proposes {
        let by_link =
            stand_in.and_then(StandIn::link).map(|link| format!("Give them this link, which opens it: {link}"));
        let how = by_link.unwrap_or_else(|| "They open it with `kept review`.".to_owned());
        reply.instruct("review", &format!("The person decides on proposals in review. {how}"));
    }
    if stand_in.is_some_and(|stand_in| stand_in.is_first_call(caller)) && tool != "resume" {
        StandIn::due(caller).into_iter().for_each(|due| reply.add("due", &due));
    }
}

/// Runs a call, and lets the person decide at once on what it proposed, if their tool can ask them.
async fn answer(
    call: &ToolCallContext<'_, Server>,
    caller: &Caller,
    run: impl FnOnce() -> Result<Reply> + Send + 'static,
) -> Result<CallToolResponse> {
    if let Some(forms) = Forms::under_way(call)
        && let Some(response) = forms.ask(call, caller).await?
    {
        return Ok(response);
    }
    let reply = blocking(run).await?;
    if let Some(proposal) = reply.to_confirm
        && let Some(response) = Forms::about(proposal).ask(call, caller).await?
    {
        return Ok(response);
    }
    Ok(reply.into_result(!is_ai_tool(&call.request_context)).into())
}
