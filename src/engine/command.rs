//! The `/rideout` command. The chat folds output to its first line, so that line is a full answer.

use super::Engine;
use crate::protocol::{Action, Failure, Id, Route};
use crate::redact::excerpt;
use crate::signals::Class;
use crate::text::{Locale, say};

/// How many of a route's waits are listed.
const LISTED_WAITS: usize = 10;
/// How much of a provider's message or an agent's id is shown.
const SHOWN_CHARS: usize = 200;

impl Engine {
    pub(super) fn command(&mut self, id: Id, agent: &str, input: &str, user_text: &str) {
        self.hear_language(Some(agent), user_text);
        self.release_due();
        let voice = self.voice(Some(agent));
        let (verb, rest) = input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
        let output = match (verb.to_lowercase().as_str(), rest.trim()) {
            ("" | "status", "") => Some(self.overview(voice, agent)),
            ("now", "") => Some(self.retry_everyone(voice)),
            ("explain", error) if !error.is_empty() => Some(self.explain(voice, error)),
            _ => None,
        };
        let usage = || {
            say!(
                voice,
                "Usage: /rideout, /rideout now, or /rideout explain <error text>",
                "用法：/rideout、/rideout now 或 /rideout explain <错误文本>"
            )
        };
        self.actions.push(Action::Output { id, ok: output.is_some(), text: output.unwrap_or_else(usage) });
    }

    fn retry_everyone(&mut self, voice: Locale) -> String {
        let waiting = self.waits_under(None).len();
        match self.try_now(None) {
            0 => say!(voice, "Nothing is waiting.", "当前没有等待中的请求。"),
            sent if sent == waiting => say!(voice, "Retrying now.", "正在重试。"),
            sent => say!(
                voice,
                "Retrying {sent} of {waiting} now; the rest follow if the provider accepts.",
                "正在重试 {waiting} 个中的 {sent} 个；服务商接受后，其余会随即跟上。"
            ),
        }
    }

    fn overview(&mut self, voice: Locale, asker: &str) -> String {
        let mut lines = vec![self.headline(voice, asker)];
        for route in self.routes.keys().cloned().collect::<Vec<_>>() {
            lines.push(String::new());
            lines.extend(self.describe(voice, &route, asker));
        }
        let super::Totals { ridden_out, repairs, follow_ups, given_up, .. } = self.totals;
        let waited = voice.duration(self.totals.waited);
        lines.push(say!(
            voice,
            "\nSince start: throttles ridden out {ridden_out}, time waited {waited}, repairs {repairs}, \
             follow-ups {follow_ups}, given up {given_up}.",
            "\n启动以来：挺过限流 {ridden_out} 次，累计等待 {waited}，修复 {repairs} 次，续跑 {follow_ups} 次，放弃 {given_up} 次。"
        ));
        lines.join("\n")
    }

    fn headline(&mut self, voice: Locale, asker: &str) -> String {
        let all = self.waits_under(None);
        let first = self.waits_under(Some(asker)).first().or(all.first()).copied();
        if let Some(wait) = first.and_then(|id| self.view(id)) {
            let words = voice.waiting(wait.cause, wait.next_try - voice.now, all.len());
            return format!("{}: {words}", Locale::route(&wait.route));
        }
        let (ridden_out, waited) = (self.totals.ridden_out, voice.duration(self.totals.waited));
        say!(
            voice,
            "Nothing is waiting. Throttles ridden out: {ridden_out}; time waited: {waited}.",
            "当前没有等待。已挺过限流 {ridden_out} 次，累计等待 {waited}。"
        )
    }

    fn describe(&mut self, voice: Locale, route: &Route, asker: &str) -> Vec<String> {
        let now = self.clock.now;
        let state = self.route(route);
        let condition = match (&state.cause, state.waits.is_empty()) {
            (None, true) => say!(voice, "open", "畅通"),
            (cause, _) => voice.cause(cause.as_ref().map(|cause| cause.class)),
        };
        let mut lines = vec![format!("{}: {condition}", Locale::route(route))];
        lines.extend(state.gate.closed_until(now).map(|at| format!("  {}", voice.resets(at - now))));
        let beliefs: Vec<_> = state.gate.learned(now).into_iter().map(|learned| voice.limit(learned, now)).collect();
        let beliefs = if beliefs.is_empty() { say!(voice, "none known", "未发现") } else { beliefs.join("; ") };
        lines.push(say!(voice, "  Limit: {beliefs}", "  限额：{beliefs}"));
        if let Some(message) = state.cause.as_ref().map(|cause| excerpt(&cause.message, SHOWN_CHARS)) {
            lines.push(say!(voice, "  Provider: {message}", "  服务商：{message}"));
        }
        let waits: Vec<_> = state.waits.iter().copied().collect();
        for wait in waits.iter().take(LISTED_WAITS).filter_map(|&id| self.view(id)) {
            let who = if wait.agent == asker {
                say!(voice, "this session", "本会话")
            } else {
                excerpt(&wait.agent, SHOWN_CHARS)
            };
            lines.push(format!(
                "  {who}: {} {}",
                voice.wait_kind(wait.kind),
                voice.next_try(wait.next_try - voice.now)
            ));
        }
        if let more @ 1.. = waits.len().saturating_sub(LISTED_WAITS) {
            lines.push(say!(voice, "  and {more} more", "  另有 {more} 个"));
        }
        lines
    }

    /// Pasted text names no provider, so a rule for one provider applies if nothing else does.
    fn explain(&self, voice: Locale, error: &str) -> String {
        let failure = Failure { message: error.to_owned(), ..Failure::default() };
        let general = self.diagnose("", &failure, None);
        let providers = self.config.matching.rules.iter().filter_map(|rule| rule.provider.as_deref());
        let special = providers
            .map(|name| (name, self.diagnose(name, &failure, None)))
            .find(|(_, found)| found.class != general.class);
        let (only_for, diagnosis) = special.map_or((None, general), |(name, found)| (Some(name), found));

        let treatment = match diagnosis.class {
            Some(_) if diagnosis.excluded => say!(voice, "left alone, by excludeCodes", "按 excludeCodes 不作处理"),
            Some(Class::ThinkingBinding) => say!(voice, "resent, then repaired", "先重发，再修复"),
            Some(Class::Terminal) => say!(voice, "waiting cannot help", "等待无济于事"),
            Some(_) => say!(voice, "waited out", "会等待后重试"),
            None => say!(voice, "left to DSH", "交给 DSH 处理"),
        };
        let verdict =
            diagnosis.class.map_or_else(|| say!(voice, "no opinion", "无法判断"), |class| class.name().to_owned());
        let none = || say!(voice, "none", "无");
        let wait = diagnosis.stated_wait.map_or_else(none, |wait| voice.duration(wait));
        let evidence = Some(diagnosis.evidence).filter(|words| !words.is_empty()).unwrap_or_else(none);
        let mut lines = vec![
            say!(
                voice,
                "Verdict: {verdict} ({treatment}). Stated wait: {wait}.",
                "结论：{verdict}（{treatment}）。服务商要求的等待：{wait}。"
            ),
            say!(voice, "Evidence: {evidence}", "依据：{evidence}"),
        ];
        lines.extend(
            only_for
                .map(|name| excerpt(name, SHOWN_CHARS))
                .map(|name| say!(voice, "Only for provider {name}.", "仅适用于服务商 {name}。")),
        );
        let classes = Class::ALL.map(Class::name).join(", ");
        lines.push(say!(
            voice,
            "To overrule it, add to the config: rules: [{{ match: '<some of its words>', class: rate-limit }}]\n\
             Classes: {classes}",
            "如需改判，请在配置中加入：rules: [{{ match: '<错误中的字句>', class: rate-limit }}]\n可用类别：{classes}"
        ));
        lines.join("\n")
    }
}
