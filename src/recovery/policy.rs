//! Books a failure against its step's budgets, and plans what follows.

use super::chain::{Link, Remedy};
use super::context::{Cause, Context, Notice};
use super::plan::{Failed, Next, Plan, SHOWN_CHARS};
use super::retry_state::{Miss, OTHERS_TURN, Pause, RetryState, Wait};
use super::thinking::ThinkingError;
use crate::gate::{ModelKey, Refusal, Seen, Ticket};
use crate::protocol::{Failure, Purpose, RetryRecord, Route, StepRef, WaitKind};
use crate::redact::excerpt;
use crate::signals::{Class, Symptom};
use crate::text::Stop;
use crate::time::{MINUTE, Millis};

/// Each is paid for, and at full length it may be the dearest kind of request.
const MOST_CUT_ANSWERS: u32 = 10;
/// The chat's countdown is in seconds and restarts on reload, so longer waits also name their clock time.
const WORTH_A_CLOCK_TIME: Millis = MINUTE;

impl RetryState {
    /// Tells the gate of a failed attempt, and plans the next.
    pub fn plan(&mut self, sent: &Wait, failed: &Failed, cx: &mut Context) -> Plan {
        let (route, diagnosis, failure) = (sent.route.clone(), &failed.diagnosis, failed.corrected());
        let error = ThinkingError::of(diagnosis, failed.reasoning).filter(|_| !diagnosis.excluded);
        let refusal = self.refusal(sent, failed, cx);
        // An answer that was cut says nothing against its route, and has used up room.
        let is_cut = diagnosis.symptom.is_some() && failed.output_began && diagnosis.stated_wait.is_none();
        let seen = refusal.clone().filter(|_| !is_cut).map_or(Seen::Ended(None), Seen::Refused);
        cx.shared.scheduler.observe(cx.now, &route, sent.id, seen);
        let class = error.map(|_| Class::ThinkingBinding).or(refusal.as_ref().map(|refusal| refusal.class));
        let message = excerpt(&failure.message, SHOWN_CHARS);
        let cause = class.map(|class| Cause { class, symptom: diagnosis.symptom, message });
        self.cause = cause.clone().map(|cause| (route.clone(), cause));
        let miss = refusal.zip(cause).filter(|_| cx.agent.key.is_some()).map(|(refusal, cause)| {
            cx.note(Notice::Refused { route: route.clone(), cause });
            self.book_miss(sent, &refusal, failed, cx)
        });
        if cx.agent.key.is_none() || cx.is_excluded() {
            return Plan::new(Next::LeaveToHost, route, None, failure, cx.now);
        }
        self.cut_answers += u32::from(failed.is_billed());
        let next = match (error, miss) {
            _ if self.cut_answers >= MOST_CUT_ANSWERS => Next::GiveUp(Stop::CutAnswers(MOST_CUT_ANSWERS)),
            (Some(error), _) => self.after_thinking_error(error, &route, cx),
            (_, Some(miss)) => self.after_miss(&miss, &failed.failure, cx),
            (None, None) => Next::LeaveToHost,
        };
        self.complete(Plan::new(next, route, class, failure, cx.now), cx)
    }

    /// Plans for a request that could not be sent by its deadline. Its failure is its step's last, or is made up.
    pub fn plan_for_expired(&mut self, route: Route, cx: &mut Context) -> Plan {
        let paced =
            || Failure { message: cx.locale.cause(None, None), code: "RATE_LIMIT".into(), ..Failure::default() };
        let (class, failure) = match self.miss_on(&route) {
            Some(miss) => (miss.class, miss.failure.clone()),
            None => (Class::RateLimit, paced()),
        };
        let (ends, patience) = self.patience(cx.now, &cx.shared.config);
        let next = if ends <= cx.now { Next::GiveUp(Stop::Patience(patience)) } else { Next::Resume };
        self.complete(Plan::new(next, route, Some(class), failure, cx.now), cx)
    }

    /// The failure as the host should see it, if we know better than the host. One that it would retry keeps its code,
    /// since a gateway's next key may well be good. Once the retries are spent, it gets a code that calls for a remedy;
    /// any other would only hide it from a plugin that fails over.
    pub fn report(&mut self, plan: &Plan, failed: &Failed, cx: &Context) -> Option<Failure> {
        let Failed { failure: original, diagnosis, .. } = failed;
        let is_hosts = matches!(plan.next, Next::LeaveToHost);
        let spent = if diagnosis.calls_for_remedy() { self.host_retries } else { 0 };
        let retries = |failure| is_hosts && self.purpose == Purpose::Step && spent < self.host.retries_for(failure);
        let stays_wrong = retries(original) && !retries(&plan.failure) && !diagnosis.is_by_rule;
        self.host_retries += u32::from(stays_wrong || retries(&plan.failure));
        if stays_wrong {
            return Some(Failure { message: plan.failure.message.clone(), ..original.clone() });
        }
        let is_known = !is_hosts
            || diagnosis.class.is_some_and(|class| class != Class::Outage || diagnosis.stated_wait.is_some())
            || diagnosis.code != original.code
            || diagnosis.delivered_error.is_some();
        is_known.then(|| plan.report(&self.host, cx.locale))
    }

    /// Spends what the plan's retry costs, and returns its record for the log of the step `at`.
    pub fn spend(&mut self, plan: &Plan, at: Option<(StepRef, String)>, cx: &mut Context) -> Option<RetryRecord> {
        let config = &cx.shared.config;
        let retries_left = config.max_retries.map(|cap| cap.saturating_sub(self.retries));
        let (remedy, left) = match plan.next {
            Next::QuickTry => {
                self.quick_tries += 1;
                (Remedy::Wait, retries_left)
            }
            Next::Retry => {
                (self.retries, self.is_counted) = (self.retries.saturating_add(1), true);
                (Remedy::Wait, retries_left)
            }
            Next::Resend(error) => {
                let left = config.thinking.max_retries.saturating_sub(self.thinking.retries);
                let is_repair = self.thinking.advance(error, &plan.route.provider, &config.thinking);
                (if is_repair { Remedy::Repair } else { Remedy::Resend }, Some(left))
            }
            _ => return None,
        };
        let ((at, provider), delay) = (at?, plan.next_try - cx.now);
        let preface = match remedy {
            Remedy::Repair => Some(cx.locale.repairing()),
            _ => {
                let outage = self.symptom(plan).map(|symptom| format!("[{}]", cx.locale.outage(symptom)));
                let time = (delay > WORTH_A_CLOCK_TIME).then(|| cx.locale.next_try(delay, self.resets_in(cx.now)));
                outage.into_iter().chain(time).reduce(|outage, time| format!("{outage} {time}"))
            }
        };
        let chain = cx.shared.chains.extend(self.chain.take(), Link { at, provider, remedy }, left);
        Some(self.chain.insert(chain).record(delay, &plan.failure, preface))
    }

    /// What the failure is to the gate, if waiting may cure it.
    fn refusal(&self, sent: &Wait, failed: &Failed, cx: &mut Context) -> Option<Refusal> {
        let (route, address, diagnosis) = (&sent.route, failed.address.as_deref(), &failed.diagnosis);
        let (class, symptom, stated_wait) = (diagnosis.class?, diagnosis.symptom, diagnosis.stated_wait);
        if class.is_throttle() {
            cx.shared.answered.add(route, address);
        }
        let may_end = || {
            let is_first_cut = self.outages == 0 && (failed.output_began || symptom == Some(Symptom::BrokenAnswer));
            let gate = cx.shared.scheduler.gate(route);
            let is_answering = gate.is_some_and(|gate| gate.is_answering_besides(ModelKey::of(route), sent.id));
            let has_answered = is_answering || cx.shared.answered.contains(route, address);
            let was_dropped = symptom == Some(Symptom::Stalled);
            has_answered || stated_wait.is_some() || diagnosis.is_by_rule || is_first_cut || was_dropped
        };
        let is_ours = !diagnosis.excluded && (class.is_throttle() || (class == Class::Outage && may_end()));
        is_ours.then(|| Refusal { class, symptom, stated_wait, allowances: diagnosis.allowances.clone() })
    }

    fn symptom(&self, plan: &Plan) -> Option<Symptom> {
        self.miss.as_ref()?.symptom.filter(|_| plan.class == Some(Class::Outage))
    }

    fn book_miss(&mut self, sent: &Wait, refusal: &Refusal, failed: &Failed, cx: &Context) -> Miss {
        let earlier = self.miss_on(&sent.route);
        let misses = earlier.map_or(0, |earlier| earlier.misses).saturating_add(1);
        // A try within a stated wait was the gate's idea or a person's, so the budget does not pay for it.
        let was_early = earlier.is_some_and(|earlier| Some(sent.began) < earlier.believed_end);
        // An outage costs nothing until the end of a wait that had to be sat out anyway.
        let outage_began = earlier.and_then(|earlier| earlier.believed_end).map_or(cx.now, |end| end.max(cx.now));
        self.outage_began = refusal.symptom.map(|_| self.outage_began.unwrap_or(outage_began));
        self.outages = self.outages.saturating_add(refusal.symptom.is_some().into());
        self.retries -= u32::from(std::mem::take(&mut self.is_counted) && was_early);
        self.began.get_or_insert(cx.now);
        self.failures = self.failures.saturating_add(1);

        let ticket = Ticket { misses, ..self.ticket(sent, cx) };
        let block = cx.shared.scheduler.gate(&sent.route).and_then(|gate| gate.block(&ticket));
        let miss = Miss {
            route: sent.route.clone(),
            class: refusal.class,
            symptom: refusal.symptom,
            failure: failed.corrected(),
            misses,
            is_billed: failed.is_billed(),
            is_blamed: block.is_some_and(|block| block.is_blamed),
            is_long: refusal.is_long(),
            stated_end: refusal.stated_wait.map(|wait| cx.now + wait),
            believed_end: block.and_then(|block| block.believed_end),
        };
        self.miss.insert(miss).clone()
    }

    fn after_thinking_error(&mut self, error: ThinkingError, route: &Route, cx: &mut Context) -> Next {
        let (config, spent) = (cx.shared.config.thinking, self.thinking.retries);
        match config.max_retries {
            0 => Next::LeaveToHost,
            most if spent >= most => Next::GiveUp(Stop::Thinking(most)),
            _ => {
                let not_before = cx.now + config.backoff.jittered(spent, config.jitter, &mut cx.shared.rng);
                self.pause = Some((route.clone(), Pause { not_before, is_exact: !cx.shared.config.holds() }));
                Next::Resend(error)
            }
        }
    }

    fn after_miss(&mut self, miss: &Miss, original: &Failure, cx: &mut Context) -> Next {
        let (now, config, purpose) = (cx.now, &cx.shared.config, self.purpose);
        // No follow-up can rescue a compaction, so only a cap of 0 keeps it from being retried.
        let is_retried =
            if purpose == Purpose::Step { config.retries_in_place() } else { config.max_retries != Some(0) };
        if !is_retried || (purpose == Purpose::SideCompaction && miss.is_long) {
            return Next::LeaveToHost;
        }
        if miss.is_blamed && u64::from(self.outages) > self.host.max_retries {
            return Next::GiveUp(Stop::OwnFault);
        }
        let owed = self.host.retries_for(original);
        if miss.is_long && self.quick_tries < owed && config.max_retries.is_none_or(|cap| cap >= owed) {
            let wait = self.host.wait(self.quick_tries).max(config.floor).min(config.max_delay.unwrap_or(Millis::MAX));
            self.pause = Some((miss.route.clone(), Pause { not_before: now + wait, is_exact: true }));
            return Next::QuickTry;
        }
        let too_long = config.max_delay.filter(|&most| miss.stated_end > Some(now + most));
        let capped = config.max_retries.filter(|&cap| self.retries >= cap);
        if let Some(stop) = self.impatience(now, config).or(too_long.map(Stop::MaxDelay)).or(capped.map(Stop::Retries))
        {
            return Next::GiveUp(stop);
        }
        self.pause = Some((miss.route.clone(), self.pause_after(miss, WaitKind::Retry, cx)));
        Next::Retry
    }

    /// Adds when the next try is expected, whether it is other plugins' turn, and what follows if the turn ends.
    fn complete(&mut self, mut plan: Plan, cx: &mut Context) -> Plan {
        let (now, config, is_step) = (cx.now, &cx.shared.config, self.purpose == Purpose::Step);
        if let Next::QuickTry | Next::Retry | Next::Resend(_) = plan.next {
            plan.next_try = self.next_retry(&plan.route, cx);
        }
        // A step that another plugin has just sent back to a failing route need not wait its minute again.
        let gate = cx.shared.scheduler.gate(&plan.route);
        let refusing_since = gate.and_then(|gate| gate.refusing_since(ModelKey::of(&plan.route)));
        let since = self.began.into_iter().chain(refusing_since).min().unwrap_or(now);
        let is_slow = matches!(plan.next, Next::Retry) && plan.next_try - since >= OTHERS_TURN;
        if is_slow && self.purpose == Purpose::SideCompaction {
            plan.next = Next::LeaveToHost;
        }
        plan.is_others_turn = is_step && (is_slow || matches!(plan.next, Next::Resume | Next::GiveUp(_)));
        self.others_have_had_turn |= plan.is_others_turn;

        let is_miss = plan.class.is_some_and(|class| class != Class::ThinkingBinding);
        let may_follow_up = is_step && is_miss && config.follows_up() && cx.agent.can_follow_up;
        let stop = match plan.next {
            Next::GiveUp(stop @ (Stop::CutAnswers(_) | Stop::OwnFault)) => Some(stop),
            Next::LeaveToHost | Next::GiveUp(_) if may_follow_up => {
                let bar = self.impatience(now, config).or(cx.agent.follow_ups.bar(now, config));
                plan.follows_up = bar.is_none();
                bar
            }
            Next::GiveUp(stop) => Some(stop),
            _ => None,
        };
        plan.last_words =
            stop.map(|stop| cx.locale.gave_up(plan.class, self.symptom(&plan), stop, self.resets_in(now)));
        plan
    }
}
