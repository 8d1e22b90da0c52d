//! Rejections of replayed reasoning.

use super::Cue::{BadRequest, DemandsSignature, DemandsThinking, StaleThinking};
use super::{LINK, Row, row};

const REASONING: &str = "thinking|thought|reasoning|思考|思维|推理";
const REASONING_BLOCK: &str = "thinking block*|thinking content|reasoning block*|reasoning content|reasoning item*|\
    思考块|思维块|推理块|思考内容|思维链|thinking 块";
const SIGNED_REASONING: &str = "thought signature*|thinking signature*|reasoning signature*|signature in thinking|\
    signature for thinking|signature of thinking|思考签名|思维签名|推理签名|thinking 签名";
const ENCRYPTED: &str = "encrypted content|encrypted reasoning|reasoning details|compaction blob|加密内容";
const REJECTED: &str = "invalid|not valid|corrupt*|malformed|mismatch*|not match|expired|stale|verif*|validat*|\
    decrypt*|\
    decod*|not issued|different|incompatible|rejected|forged|forging|无效|失效|不匹配|校验失败|验证失败|损坏|解密";
const ABSENT: &str = "missing|must be passed back|must be preserved|缺少|缺失|必须回传";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Anthropic, and through Bedrock or Vertex
    row(DemandsThinking, &["must start with a thinking block|expected thinking or redacted thinking"]),
    row(DemandsThinking, &["first block must be thinking|must begin with a thinking block"]),
    // Google
    row(DemandsSignature, &["function call*", "missing a thought signature|missing thought signature*"]),

    // Anthropic and Google. Requests, tokens and links have signatures too, so the reasoning must be what is signed.
    row(StaleThinking, &[SIGNED_REASONING, REJECTED]).unless(&[ABSENT, LINK]),
    row(StaleThinking, &["signature*|签名", REASONING_BLOCK, REJECTED]).unless(&[ABSENT, LINK]),
    row(StaleThinking, &["invalid data in redacted thinking|bound to a different conversation"]),
    row(StaleThinking, &["thinking block*", "cannot be modified|must contain thinking|must contain non whitespace"]),
    row(StaleThinking, &["thinking block*", "must match|must remain", "original"]),
    row(StaleThinking, &["thinking signature field required|thinking thinking field required"]),
    // OpenAI, Azure and xAI
    row(StaleThinking, &[ENCRYPTED, REJECTED]).unless(&[ABSENT, LINK, "not supported|unsupported|include"]),
    row(StaleThinking, &["item with id rs", "not found"]),
    row(StaleThinking, &["type reasoning was provided without|referenced reasoning item"]),
    // Another provider's reasoning items have content, which OpenAI's may not.
    row(StaleThinking, &["expected an array with maximum length 0"]),
    // Azure and Copilot bind an item to the deployment or the connection that made it.
    row(StaleThinking, &["item*", "created under a different|not belong to this connection"]),

    // DeepSeek, Moonshot and Google need the reasoning sent back, so removal cannot help.
    row(BadRequest, &[ABSENT, REASONING]),
];
