use super::*;

impl Rig {
    /// From now on requests go to this model.
    fn on(&mut self, model: &str) -> &mut Rig {
        self.route.model = model.into();
        self
    }

    fn sharing(limits: Limits) -> Rig {
        let mut rig = Rig::unlimited();
        rig.scheduler.set_limits(LimitsByName { shared: ["p".into()].into(), ..by_name("p", limits) });
        rig
    }
}

#[test]
fn a_providers_figures_are_for_each_model_unless_they_are_shared() {
    let limits = Limits { rpm: Some(1.0), ..Limits::default() };
    let held = [Rig::new(limits), Rig::sharing(limits)].map(|mut rig| {
        rig.on("a").serve(&[]);
        rig.on("b").serve(&[]).0 / MINUTE.0
    });
    assert_eq!(held, [0, 1]);
}

#[test]
fn models_that_share_a_limit_take_turns_by_age() {
    let mut rig = Rig::sharing(Limits { rpm: Some(1.0), ..Limits::default() });
    let asked = [("b", 1), ("a", 2), ("a", 3), ("b", 4)].map(|(model, agent)| rig.on(model).ask(agent));
    assert_eq!(asked.map(|_| rig.next()), asked);
}

#[test]
fn small_requests_on_one_model_do_not_starve_a_large_one_on_another() {
    let mut rig = Rig::sharing(Limits { tpm: Some(1000.0), ..Limits::default() });
    let asked = [("a", 1, 300.0), ("b", 2, 900.0), ("a", 3, 100.0)].map(|(model, agent, size)| {
        let ticket = Ticket { size_hint: Some(size), ..rig.ticket(agent) };
        rig.on(model).enqueue(ticket, Terms::default())
    });
    assert_eq!(asked.map(|_| rig.next()), asked);
}

#[test]
fn a_model_that_is_held_lets_another_pass() {
    for stated_wait in [None, Some(Millis::minutes(4))] {
        let mut rig = Rig::unlimited();
        rig.on("b").serve(&[]);
        (1..=3).for_each(|agent| rig.on("a").refuse(agent, Class::RateLimit, stated_wait.filter(|_| agent == 3)));
        let floor = Terms { not_before: rig.now + MINUTE, ..Terms::default() };
        rig.enqueue(rig.retry(3), if stated_wait.is_some() { Terms::default() } else { floor });
        let ticket = rig.ticket(4);
        assert!(rig.on("b").send(ticket).1 < SECOND, "when told {stated_wait:?}");
    }
}

#[test]
fn a_limit_is_found_to_be_the_accounts_or_a_models() {
    for is_shared in [true, false] {
        let (mut rig, mut admitted) = (Rig::unlimited(), Vec::new());
        for turn in 0..60 {
            let (model, ticket) = (["a", "a", "b"][turn % 3], rig.ticket(turn as u64 % 4));
            let (id, _) = rig.on(model).send(ticket);
            admitted.retain(|&(_, at)| rig.now - at < MINUTE);
            if admitted.iter().filter(|&&(other, _)| is_shared || other == model).count() < 5 {
                admitted.push((model, rig.now));
                rig.answer(id, &[]);
            } else {
                rig.reject(id, Class::RateLimit, None);
            }
            rig.now = rig.now + SECOND;
        }
        let limit = Learned::Window { unit: Unit::Requests, limit: 5.0, window: MINUTE };
        assert_eq!(rig.on("a").learned(), [limit, Learned::Shared][..1 + usize::from(is_shared)]);
    }
}
