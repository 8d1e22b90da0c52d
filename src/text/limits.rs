//! Words for what a gate has learned.

use super::{Locale, say};
use crate::gate::Learned;
use crate::signals::Unit;
use crate::time::Time;

impl Locale {
    /// One belief of a gate, whose own clock reads `gate_now`.
    pub fn limit(self, learned: Learned, gate_now: Time) -> String {
        match learned {
            Learned::Window { unit, limit, window } => {
                let (amount, window) = (self.amount(limit, unit), self.duration(window));
                say!(self, "about {amount} in {window}", "每 {window}约 {amount}")
            }
            Learned::Rate { unit, per_minute } => {
                let amount = self.amount(per_minute, unit);
                say!(self, "about {amount} a minute, refilled steadily", "每分钟约 {amount}，匀速恢复")
            }
            Learned::Concurrency { limit } => {
                let amount = self.amount(limit, Unit::Concurrency);
                say!(self, "about {amount} at once", "同时约 {amount}")
            }
            Learned::Shared => say!(self, "shared by all the provider's models", "由该服务商的所有模型共用"),
            Learned::Ban { length } => {
                let length = self.duration(length);
                say!(self, "going over it blocks requests for {length} or more", "一旦超出，至少封禁 {length}")
            }
            Learned::Random { rejected } => {
                let percent = (rejected * 100.0).round();
                say!(self, "about {percent}% of requests are rejected at random", "约 {percent}% 的请求被随机拒绝")
            }
            Learned::Outage { since } => {
                let at = self.clock_time(since - gate_now);
                say!(self, "nothing has been accepted since {at}", "自 {at} 起没有请求被接受")
            }
        }
    }

    fn amount(self, amount: f64, unit: Unit) -> String {
        let amount = if amount < 10.0 { (amount * 10.0).round() / 10.0 } else { amount.round() };
        match unit {
            Unit::Requests | Unit::Concurrency if amount == 1.0 => say!(self, "1 request", "1 个请求"),
            Unit::Requests | Unit::Concurrency => say!(self, "{amount} requests", "{amount} 个请求"),
            Unit::Tokens => say!(self, "{amount} tokens", "{amount} 个 token"),
            Unit::InputTokens => say!(self, "{amount} input tokens", "{amount} 个输入 token"),
            Unit::OutputTokens => say!(self, "{amount} output tokens", "{amount} 个输出 token"),
        }
    }
}
