//! Sentences about waiting, following up and giving up.

use super::{Locale, say};
use crate::protocol::{WaitKind, WaitView};
use crate::signals::{Class, Symptom};
use crate::time::{MINUTE, Millis};

/// A limit on waiting, with its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// On any time without progress.
    Overall(Millis),
    /// On an outage.
    Outage(Millis),
}

/// The budget that ended the retries, with its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Patience is spent.
    Patience(Patience),
    /// The stated wait would outlast patience.
    ResetTooLate(Patience),
    /// The stated wait is longer than `maxDelayMs`.
    MaxDelay(Millis),
    /// The step has had all its retries.
    Retries(u32),
    /// The agent has had all its follow-ups in the window.
    FollowUps(u32, Millis),
    /// The step has had all its resends and repairs.
    Thinking(u32),
    /// So many of the step's answers have failed after they had begun.
    CutAnswers(u32),
    /// The request keeps failing while others are answered.
    OwnFault,
}

impl Locale {
    /// Why a request waits. Without a class, the gate is only pacing.
    pub fn cause(self, class: Option<Class>, symptom: Option<Symptom>) -> String {
        match class {
            Some(Class::RateLimit) => say!(self, "rate limit reached", "触发限流"),
            Some(Class::UsageWindow) => say!(self, "usage allowance spent", "本时段额度已用完"),
            Some(Class::Overloaded) => say!(self, "provider overloaded", "服务商过载"),
            Some(Class::Outage) => self.outage(symptom.unwrap_or(Symptom::ConnectionLost)),
            Some(Class::ThinkingBinding) => say!(self, "thinking block rejected", "思考块被拒绝"),
            Some(Class::Terminal) | None => say!(self, "pacing to stay within the rate limit", "为避免限流而排队"),
        }
    }

    /// What kind of outage it is.
    pub fn outage(self, symptom: Symptom) -> String {
        let why = match symptom {
            Symptom::ServerError { status: Some(status) } => {
                return say!(self, "server error {status}", "服务器错误 {status}");
            }
            Symptom::ServerError { status: None } => return say!(self, "server error", "服务器错误"),
            Symptom::BrokenAnswer => return say!(self, "the answer was cut or empty", "回答中断或为空"),
            Symptom::Stalled => return say!(self, "the answer stalled", "回答停滞"),
            Symptom::NoNetwork => say!(self, "no network", "没有网络"),
            Symptom::NameNotFound => say!(self, "name not found", "域名解析失败"),
            Symptom::ConnectionRefused => say!(self, "connection refused", "连接被拒绝"),
            Symptom::ConnectionLost => say!(self, "connection lost", "连接中断"),
            Symptom::TimedOut => say!(self, "timed out", "超时"),
            Symptom::NotTheApi => say!(self, "something else answers", "应答的不是 API"),
        };
        say!(self, "cannot reach the provider: {why}", "无法连接服务商：{why}")
    }

    /// How a request waits.
    pub fn wait_kind(self, kind: WaitKind) -> String {
        match kind {
            WaitKind::Hold => say!(self, "queued.", "排队中。"),
            WaitKind::Retry => say!(self, "waiting to retry.", "等待重试。"),
            WaitKind::FollowUp => say!(self, "waiting to follow up.", "等待续跑。"),
        }
    }

    /// When the next try comes, and when the limit resets if that try is only a check.
    pub fn next_try(self, delay: Millis, resets_in: Option<Millis>) -> String {
        let (at, wait) = (self.clock_time(delay), self.duration(delay));
        let next_try = say!(self, "Next try at {at} (in {wait}).", "将于 {at}（{wait}后）再试。");
        match resets_in.filter(|&resets_in| resets_in > delay + MINUTE).map(|resets_in| self.resets(resets_in)) {
            Some(resets) => say!(self, "{next_try} {resets}", "{next_try}{resets}"),
            None => next_try,
        }
    }

    /// When the provider says that its limit resets.
    pub fn resets(self, delay: Millis) -> String {
        let (at, wait) = (self.clock_time(delay), self.duration(delay));
        say!(self, "The limit resets at {at} (in {wait}).", "限额将于 {at}（{wait}后）重置。")
    }

    /// That `count` requests wait, why, and until when.
    pub fn waiting(self, first: &WaitView, count: usize) -> String {
        let next_try = self.next_try(first.next_try - self.now, first.resets.map(|at| at - self.now));
        let cause = self.cause(first.cause, first.symptom);
        say!(self, "{cause}; {count} waiting. {next_try}", "{cause}，{count} 个请求在等待。{next_try}")
    }

    /// That a route works again.
    pub fn recovered(self) -> String {
        say!(self, "recovered; requests are going through again.", "已恢复，请求可以正常通过。")
    }

    /// Why we stop, when the limit resets if that is known, and what to do.
    pub fn gave_up(
        self,
        class: Option<Class>,
        symptom: Option<Symptom>,
        stop: Stop,
        resets_in: Option<Millis>,
    ) -> String {
        let (cause, why) = (
            class.map_or_else(|| say!(self, "the answer broke off", "回答中断"), |_| self.cause(class, symptom)),
            self.budget(stop),
        );
        let resets = resets_in.map(|delay| self.resets(delay)).unwrap_or_default();
        let space = if resets.is_empty() { "" } else { " " };
        let advice = match stop {
            Stop::Thinking(_) => say!(self, "Switch model or start a new session.", "请切换模型或新建会话。"),
            Stop::CutAnswers(_) | Stop::OwnFault => {
                say!(self, "Send a message to try again, or switch model.", "可以发送消息重试，或切换模型。")
            }
            _ => say!(
                self,
                "Send a message to try again, switch model, or raise that setting.",
                "可以发送消息重试、切换模型，或调高该设置。"
            ),
        };
        say!(
            self,
            "Rideout gave up ({cause}): {why}. {resets}{space}{advice}",
            "Rideout 已放弃（{cause}）：{why}。{resets}{advice}"
        )
    }

    fn budget(self, stop: Stop) -> String {
        let setting = |patience| match patience {
            Patience::Overall(most) => (self.duration(most), "patienceMs"),
            Patience::Outage(most) => (self.duration(most), "outagePatienceMs"),
        };
        match stop {
            Stop::Patience(patience) => {
                let (most, key) = setting(patience);
                say!(self, "no progress within {most} ({key})", "{most}内没有进展（{key}）")
            }
            Stop::ResetTooLate(patience) => {
                let (most, key) = setting(patience);
                say!(self, "the wait would outlast its patience of {most} ({key})", "等待将超过 {most}的上限（{key}）")
            }
            Stop::MaxDelay(most) => {
                let most = self.duration(most);
                say!(
                    self,
                    "the provider asks for a wait of over {most} (maxDelayMs)",
                    "服务商要求等待超过 {most}（maxDelayMs）"
                )
            }
            Stop::Retries(most) => say!(
                self,
                "the cap of {most} retries is reached (maxRetries)",
                "已达到 {most} 次重试的上限（maxRetries）"
            ),
            Stop::FollowUps(most, window) => {
                let window = self.duration(window);
                say!(
                    self,
                    "the cap of {most} follow-ups in {window} is reached (maxContinues)",
                    "已达到 {window}内续跑 {most} 次的上限（maxContinues）"
                )
            }
            Stop::CutAnswers(most) => say!(
                self,
                "{most} answers have failed after they had begun, and each may be billed",
                "已有 {most} 次回答在开始输出后失败，每次都可能计费"
            ),
            Stop::OwnFault => {
                say!(self, "this request keeps failing while others are answered", "其他请求正常，只有这个请求一直失败")
            }
            Stop::Thinking(most) => say!(
                self,
                "the cap of {most} resends is reached (thinkingBlock.maxRetries)",
                "已达到 {most} 次重发的上限（thinkingBlock.maxRetries）"
            ),
        }
    }

    /// That a failed turn is not the end.
    pub fn will_follow_up(self) -> String {
        say!(self, "Rideout will carry on in a new turn as soon as it can.", "恢复后，Rideout 会开启新一轮继续任务。")
    }

    /// That a retry leaves reasoning out.
    pub fn repairing(self) -> String {
        say!(self, "Resending without the earlier thinking blocks.", "去掉先前的思考块后重发。")
    }

    /// The default `continueText`.
    pub fn carry_on(self) -> String {
        say!(self, "If the task is not finished, please continue.", "如果任务未完成，请继续执行")
    }

    /// The summary of a follow-up after a wait.
    pub fn followed_up(self) -> String {
        say!(self, "Rideout: continuing after a wait", "Rideout：等待后继续任务")
    }

    /// The summary of a follow-up after a change of model.
    pub fn switched_model(self) -> String {
        say!(self, "Rideout: continuing with the new model", "Rideout：换用新模型继续任务")
    }
}
