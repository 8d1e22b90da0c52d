//! The keys of both rows, and the setting that each becomes.

use serde_json::Value;

use super::read::{Field, Read, Section, first_of};
use super::{Config, LimitsByName, Mode, Order, ThinkingConfig};
use crate::backoff::Backoff;
use crate::diagnose::{Matching, Rule};
use crate::pattern::Pattern;
use crate::signals::Class;
use crate::time::Millis;

const MAIN_KEYS: &[&str] = &[
    "mode",
    "patienceMs",
    "outagePatienceMs",
    "maxDelayMs",
    "maxInLoopRetries",
    "maxRetries",
    "floorMs",
    "initialDelayMs",
    "jitterRatio",
    "respectRetryAfter",
    "order",
    "rateLimitCodes",
    "rateLimitStatuses",
    "messagePattern",
    "excludeCodes",
    "rules",
    "pacing",
    "limits",
    "thinkingBlock",
    "continueText",
    "continueSource",
    "maxContinues",
    "resetWindowMs",
    "includeSubagents",
];
const OMP_KEYS: &[&str] = &["maxRetries", "floorMs", "maxDelayMs", "thinkingBlock"];
const THINKING_KEYS: &[&str] = &["maxRetries", "initialDelayMs", "maxDelayMs", "jitterRatio", "repair"];

pub(super) fn read_rows(main_row: &Value, omp_row: &Value) -> Read<Config> {
    let main = Field::new("config", main_row).section(MAIN_KEYS)?;
    let omp = Field::new("omp-rate-limit-retry.config", omp_row).section(OMP_KEYS)?;
    let either = |key| [main.field(key), omp.field(key)];
    let defaults = Config::default();
    // dsh-omp-retry never follows up, so a config written for it must not start to.
    let written_for_omp = main.field("maxRetries").is_some() || !omp.is_empty();
    let caps = [main.field("maxInLoopRetries"), main.field("maxRetries"), omp.field("maxRetries")];

    let mut config = Config {
        mode: main.get("mode", mode)?.unwrap_or(if written_for_omp { Mode::InLoop } else { defaults.mode }),
        patience: main.get("patienceMs", Field::millis)?.unwrap_or(defaults.patience),
        outage_patience: main.get("outagePatienceMs", Field::millis)?.unwrap_or(defaults.outage_patience),
        max_delay: first_of(&either("maxDelayMs"), Field::millis)?,
        max_retries: first_of(&caps, Field::count)?,
        floor: first_of(&either("floorMs"), Field::millis)?.unwrap_or(defaults.floor),
        initial_delay: main.get("initialDelayMs", Field::millis)?,
        jitter: main.get("jitterRatio", Field::ratio)?.unwrap_or(defaults.jitter),
        respect_retry_after: main.get("respectRetryAfter", Field::flag)?.unwrap_or(defaults.respect_retry_after),
        order: main
            .get("order", |field| field.choice(&[("first", Order::First), ("last", Order::Last)]))?
            .unwrap_or(defaults.order),
        matching: matching(&main, defaults.matching)?,
        pacing: main.get("pacing", Field::flag)?.unwrap_or(defaults.pacing),
        limits: main.get("limits", LimitsByName::read)?.unwrap_or_default(),
        thinking: thinking(&main, &omp, defaults.thinking)?,
        continue_text: main.get("continueText", Field::text)?,
        continue_as_user: main
            .get("continueSource", |field| field.choice(&[("notice", false), ("user", true)]))?
            .unwrap_or(defaults.continue_as_user),
        max_continues: main.get("maxContinues", Field::count)?.unwrap_or(defaults.max_continues),
        reset_window: main.get("resetWindowMs", Field::millis)?.unwrap_or(defaults.reset_window),
        include_subagents: main.get("includeSubagents", Field::flag)?.unwrap_or(defaults.include_subagents),
    };
    if config.outage_patience == Millis::ZERO {
        config.matching.exclude_codes.push(Class::Outage.name().into());
    }
    match either("maxDelayMs").into_iter().flatten().next() {
        // It could mean "no limit"; taken at its word, it would resend without pause for hours.
        Some(field) if config.max_delay == Some(Millis::ZERO) && config.max_retries.is_none() => {
            Err(field.expected("more than 0 unless retries are capped (leave the key out for no limit)"))
        }
        _ => Ok(config),
    }
}

fn mode(field: &Field) -> Read<Mode> {
    // YAML 1.1 reads a bare `off` as false.
    if field.flag() == Ok(false) {
        return Ok(Mode::Off);
    }
    field.choice(&[
        ("hybrid", Mode::Hybrid),
        ("in-loop", Mode::InLoop),
        ("continue", Mode::Continue),
        ("off", Mode::Off),
    ])
}

fn matching(main: &Section, defaults: Matching) -> Read<Matching> {
    let codes = |list: &Field| list.words()?.iter().map(Field::word).collect();
    let statuses = |list: &Field| list.words()?.iter().map(status).collect();
    Ok(Matching {
        rules: main.get("rules", |list| list.items()?.iter().map(rule).collect())?.unwrap_or(defaults.rules),
        exclude_codes: main.get("excludeCodes", codes)?.unwrap_or(defaults.exclude_codes),
        rate_limit_codes: main.get("rateLimitCodes", codes)?.unwrap_or(defaults.rate_limit_codes),
        rate_limit_statuses: main.get("rateLimitStatuses", statuses)?.unwrap_or(defaults.rate_limit_statuses),
        message_pattern: match main.mention("messagePattern") {
            Some(_) => main.get("messagePattern", pattern)?,
            None => defaults.message_pattern,
        },
    })
}

fn status(field: &Field) -> Read<u16> {
    Ok(field.number("an HTTP status from 100 to 599", |n| n.fract() == 0.0 && (100.0..600.0).contains(&n))? as u16)
}

fn pattern(field: &Field) -> Read<Pattern> {
    Pattern::new(&field.text()?).map_err(|why| field.error(&format!("expected a JavaScript regular expression: {why}")))
}

fn rule(field: &Field) -> Read<Rule> {
    let rule = field.section(&["match", "class", "provider"])?;
    let required = |key| rule.field(key).ok_or_else(|| field.error(&format!("expected the key {key}")));
    Ok(Rule {
        pattern: pattern(required("match")?)?,
        class: required("class")?.choice(&Class::ALL.map(|class| (class.name(), class)))?,
        provider: rule.get("provider", Field::word)?,
    })
}

fn thinking(main: &Section, omp: &Section, defaults: ThinkingConfig) -> Read<ThinkingConfig> {
    let block = |row: &Section| Ok(row.get("thinkingBlock", |field| field.section(THINKING_KEYS))?.unwrap_or_default());
    let (main, omp): (Section, Section) = (block(main)?, block(omp)?);
    let either = |key| [main.field(key), omp.field(key)];
    Ok(ThinkingConfig {
        max_retries: first_of(&either("maxRetries"), Field::count)?.unwrap_or(defaults.max_retries),
        backoff: Backoff::doubling(
            first_of(&either("initialDelayMs"), Field::millis)?.unwrap_or(defaults.backoff.first),
            first_of(&either("maxDelayMs"), Field::millis)?.unwrap_or(defaults.backoff.longest),
        ),
        jitter: first_of(&either("jitterRatio"), Field::ratio)?.unwrap_or(defaults.jitter),
        repair: first_of(&either("repair"), Field::flag)?.unwrap_or(defaults.repair),
    })
}
