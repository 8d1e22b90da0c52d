//! The `/rideout` command. The chat folds output to its first line, so that line is a full answer.

use super::jobs::Jobs;
use super::person;
use super::progress::{Progress, Totals};
use crate::config::Config;
use crate::gate::ModelKey;
use crate::protocol::{Action, AgentId, Exchange, Failure, Id, Route};
use crate::redact::excerpt;
use crate::signals::Class;
use crate::text::{Locale, say};
use crate::time::Millis;

/// How many of a route's waits are listed.
const LISTED_WAITS: usize = 10;
/// How much of a provider's message or an agent's id is shown.
const SHOWN_CHARS: usize = 200;

pub fn run(jobs: &mut Jobs, progress: &Progress, id: Id, asker: &AgentId, input: &str) -> Action {
    let locale = jobs.clock.locale(jobs.agents.language(Some(asker)));
    let (verb, rest) = input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
    let output = match (verb.to_lowercase().as_str(), rest.trim()) {
        ("" | "status", "") => Some(Overview { jobs, progress, locale, asker }.write()),
        ("now", "") => Some(retry_everyone(jobs, locale)),
        ("explain", error) if !error.is_empty() => Some(explain(&jobs.shared.config, locale, error)),
        _ => None,
    };
    let usage = || {
        say!(
            locale,
            "Usage: /rideout, /rideout now, or /rideout explain <error text>",
            "用法：/rideout、/rideout now 或 /rideout explain <错误文本>"
        )
    };
    Action::Output { id, ok: output.is_some(), text: output.unwrap_or_else(usage) }
}

fn retry_everyone(jobs: &mut Jobs, locale: Locale) -> String {
    let waiting = jobs.waits().count();
    match person::try_now(jobs, None) {
        0 => say!(locale, "Nothing is waiting.", "当前没有等待中的请求。"),
        sent if sent == waiting => say!(locale, "Retrying now.", "正在重试。"),
        sent => say!(
            locale,
            "Retrying {sent} of {waiting} now; the rest follow if the provider accepts.",
            "正在重试 {waiting} 个中的 {sent} 个；服务商接受后，其余会随即跟上。"
        ),
    }
}

struct Overview<'a> {
    jobs: &'a mut Jobs,
    progress: &'a Progress,
    locale: Locale,
    asker: &'a AgentId,
}

impl Overview<'_> {
    fn write(&mut self) -> String {
        let mut lines = vec![self.headline()];
        for route in self.jobs.shared.scheduler.routes().cloned().collect::<Vec<_>>() {
            lines.push(String::new());
            lines.extend(self.describe(&route));
        }
        let Totals { ridden_out, repairs, follow_ups, given_up, waited } = self.progress.totals;
        let waited = self.locale.duration(waited);
        lines.push(say!(
            self.locale,
            "\nSince start: failures ridden out {ridden_out}, time waited {waited}, repairs {repairs}, \
             follow-ups {follow_ups}, given up {given_up}.",
            "\n启动以来：挺过失败 {ridden_out} 次，累计等待 {waited}，修复 {repairs} 次，续跑 {follow_ups} 次，放弃 {given_up} 次。"
        ));
        lines.join("\n")
    }

    fn headline(&mut self) -> String {
        let (own, all) = (self.jobs.waits_under(Some(self.asker)), self.jobs.waits_under(None));
        if let Some(wait) = own.first().or(all.first()).and_then(|job| self.progress.view(self.jobs, job)) {
            return format!("{}: {}", Locale::route(&wait.route), self.locale.waiting(&wait, all.len()));
        }
        let (ridden_out, waited) = (self.progress.totals.ridden_out, self.locale.duration(self.progress.totals.waited));
        say!(
            self.locale,
            "Nothing is waiting. Failures ridden out: {ridden_out}; time waited: {waited}.",
            "当前没有等待。已挺过失败 {ridden_out} 次，累计等待 {waited}。"
        )
    }

    fn describe(&mut self, route: &Route) -> Vec<String> {
        let (locale, now, cause) = (self.locale, self.jobs.clock.now, self.progress.cause(route));
        let waits: Vec<_> = self.jobs.waits_on(route).cloned().collect();
        let listed: Vec<_> = waits.iter().take(LISTED_WAITS).filter_map(|job| self.jobs.view(job)).collect();
        let own = listed.iter().find_map(|wait| Some((wait.cause?, wait.symptom)));
        let (class, symptom) = cause.map(|cause| (cause.class, cause.symptom)).or(own).unzip();
        let condition = if class.is_none() && waits.is_empty() {
            say!(locale, "open", "畅通")
        } else {
            locale.cause(class, symptom.flatten())
        };
        let mut lines = vec![format!("{}: {condition}", Locale::route(route))];
        let resets = listed.iter().filter_map(|wait| wait.resets).max();
        lines.extend(resets.map(|at| format!("  {}", locale.resets(at - locale.now))));

        let gate = self.jobs.shared.scheduler.gate(route);
        let learned = gate.into_iter().flat_map(|gate| gate.describe(now, ModelKey::of(route)));
        let beliefs: Vec<_> = learned.map(|learned| locale.limit(learned, now)).collect();
        let beliefs = if beliefs.is_empty() { say!(locale, "none known", "未发现") } else { beliefs.join("; ") };
        lines.push(say!(locale, "  Limit: {beliefs}", "  限额：{beliefs}"));
        if let Some(message) = cause.map(|cause| excerpt(&cause.message, SHOWN_CHARS)) {
            lines.push(say!(locale, "  Provider: {message}", "  服务商：{message}"));
        }
        for wait in listed {
            let is_own = wait.agent == *self.asker;
            let who =
                if is_own { say!(locale, "this session", "本会话") } else { excerpt(&wait.agent.0, SHOWN_CHARS) };
            let (kind, next_try) = (locale.wait_kind(wait.kind), locale.next_try(wait.next_try - locale.now, None));
            lines.push(format!("  {who}: {kind} {next_try}"));
        }
        if let more @ 1.. = waits.len().saturating_sub(LISTED_WAITS) {
            lines.push(say!(locale, "  and {more} more", "  另有 {more} 个"));
        }
        lines
    }
}

/// Pasted text names no provider, so a rule for one provider applies if nothing else does.
fn explain(config: &Config, locale: Locale, error: &str) -> String {
    let failure = Failure { message: error.to_owned(), ..Failure::default() };
    let diagnose = |provider| config.diagnose(provider, &failure, &Exchange::default(), locale.now);
    let general = diagnose("");
    let providers = config.matching.rules.iter().filter_map(|rule| rule.provider.as_deref());
    let special = providers.map(|name| (name, diagnose(name))).find(|(_, found)| found.class != general.class);
    let (only_for, diagnosis) = special.map_or((None, general), |(name, found)| (Some(name), found));

    let treatment = match diagnosis.class {
        Some(Class::Outage) if config.outage_patience == Millis::ZERO => {
            say!(locale, "left alone, by outagePatienceMs", "按 outagePatienceMs 不作处理")
        }
        Some(_) if diagnosis.excluded => say!(locale, "left alone, by excludeCodes", "按 excludeCodes 不作处理"),
        Some(Class::Outage) if diagnosis.stated_wait.is_none() && !diagnosis.is_by_rule => {
            say!(locale, "waited out if the model has answered before", "若该模型此前有过应答，会等待后重试")
        }
        Some(Class::ThinkingBinding) => say!(locale, "resent, then repaired", "先重发，再修复"),
        Some(Class::Terminal) => say!(locale, "waiting cannot help", "等待无济于事"),
        Some(_) => say!(locale, "waited out", "会等待后重试"),
        None => say!(locale, "left to DSH", "交给 DSH 处理"),
    };
    let verdict =
        diagnosis.class.map_or_else(|| say!(locale, "no opinion", "无法判断"), |class| class.name().to_owned());
    let none = || say!(locale, "none", "无");
    let wait = diagnosis.stated_wait.map_or_else(none, |wait| locale.duration(wait));
    let evidence = Some(diagnosis.evidence).filter(|words| !words.is_empty()).unwrap_or_else(none);
    let mut lines = vec![
        say!(
            locale,
            "Verdict: {verdict} ({treatment}). Stated wait: {wait}.",
            "结论：{verdict}（{treatment}）。服务商要求的等待：{wait}。"
        ),
        say!(locale, "Evidence: {evidence}", "依据：{evidence}"),
    ];
    lines.extend(
        only_for
            .map(|name| excerpt(name, SHOWN_CHARS))
            .map(|name| say!(locale, "Only for provider {name}.", "仅适用于服务商 {name}。")),
    );
    let classes = Class::ALL.map(Class::name).join(", ");
    lines.push(say!(
        locale,
        "To overrule it, add to the config: rules: [{{ match: '<some of its words>', class: rate-limit }}]\n\
             Classes: {classes}",
        "如需改判，请在配置中加入：rules: [{{ match: '<错误中的字句>', class: rate-limit }}]\n可用类别：{classes}"
    ));
    lines.join("\n")
}
