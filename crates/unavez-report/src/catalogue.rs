//! What each cause, property and kind of fault means, with models that show it.

use serde::Serialize;

use crate::causes::Cause;
use crate::style::Lang;
use crate::words;

/// What sort of thing a [`Topic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TopicKind {
    /// A named bug.
    Cause,
    /// Something that must not happen.
    Property,
    /// Something that goes wrong by itself.
    Fault,
}

/// An entry of the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Topic {
    /// What sort of thing it is.
    pub kind: TopicKind,
    /// The name in reports: `check-then-insert`.
    pub name: &'static str,
    /// The name in words, without a capital.
    pub title: &'static str,
    /// What it is.
    pub text: &'static str,
    /// For a cause, what to change.
    pub remedy: Option<&'static str>,
    /// The path, in `unavez-models`, of a model with a finding that shows it.
    pub fails: &'static str,
    /// For a cause, the path of that model after its repair.
    pub holds: Option<&'static str>,
}

/// The causes, then the properties, then the kinds of fault.
pub fn topics(lang: Lang) -> Vec<Topic> {
    let listed = |kind, entries: &'static [words::topics::Entry]| {
        entries.iter().map(move |entry| Topic {
            kind,
            name: entry.name,
            title: lang.pick(entry.title),
            text: lang.pick(entry.text),
            remedy: None,
            fails: entry.example,
            holds: None,
        })
    };
    let causes = Cause::ALL.into_iter().map(|cause| cause.topic(lang));
    let properties = listed(TopicKind::Property, words::topics::PROPERTIES);
    causes.chain(properties).chain(listed(TopicKind::Fault, words::topics::FAULTS)).collect()
}

/// The entries with this name. `stale-read` and `late-request` each name a cause and a fault.
pub fn topic(name: &str, lang: Lang) -> Vec<Topic> {
    let name = if name.starts_with("invariant:") { "invariant" } else { name };
    topics(lang).into_iter().filter(|topic| topic.name == name).collect()
}

impl Cause {
    /// Its entry in the catalogue.
    pub fn topic(self, lang: Lang) -> Topic {
        let entry = words::causes::entry(self);
        let [fails, holds] = self.models();
        Topic {
            kind: TopicKind::Cause,
            name: self.name(),
            title: lang.pick(entry.title),
            text: lang.pick(entry.text),
            remedy: Some(lang.pick(entry.remedy)),
            fails,
            holds: Some(holds),
        }
    }

    /// A model that fails with this cause, and its repair.
    fn models(self) -> [&'static str; 2] {
        match self {
            Self::CheckThenInsert => {
                ["incidents/retry_overtakes_post", "incidents/retry_overtakes_post_fixed"]
            }
            Self::LostConfirmation => ["causes/act_then_record", "causes/stable_key"],
            Self::ConfirmedTooEarly => ["mark_then_act", "causes/mark_after_acting"],
            Self::OrphanedReservation => ["reserve_act_record", "reconcile_with_key"],
            Self::TimeoutAsFailure => ["timeout_as_failure", "causes/timeout_as_unknown"],
            Self::UnstableKey => ["random_key", "causes/stable_key"],
            Self::KeyCollision => ["key_without_account", "causes/key_with_account"],
            Self::ChangedPayload => ["changed_payload", "reconcile_with_key"],
            Self::ExpiredKey => ["provider_key", "causes/stable_key"],
            Self::ExpiredLease => ["causes/lease_alone", "causes/lease_with_key"],
            Self::StaleRead => ["causes/search_then_act", "reconcile_with_operator"],
            Self::LateRequest => {
                ["incidents/cleanup_before_late_commit", "incidents/cleanup_before_late_commit_fixed"]
            }
            Self::DualWrite => ["dual_write", "causes/outbox"],
            Self::OwnWriteAsConflict => {
                ["incidents/retry_meets_own_write", "incidents/retry_meets_own_write_fixed"]
            }
            Self::WrongUndo => {
                ["incidents/rerun_rolls_back_first_run", "incidents/rerun_rolls_back_first_run_fixed"]
            }
            Self::OutOfOrder => ["webhook_out_of_order", "causes/newest_version_wins"],
            Self::LostUpdate => ["lost_update", "causes/compare_and_swap"],
            Self::Deadlock => ["lock_order", "causes/locks_in_order"],
            Self::NoGuard => ["no_guard", "causes/stable_key"],
            Self::CheckThenAct => ["causes/checkout_deleted_under_request", "causes/checkout_read_again"],
            Self::LostWakeup => ["causes/blocked_job_never_woken", "causes/park_under_a_lock"],
            Self::PublishedBeforeCommit => ["causes/job_runs_before_commit", "causes/send_after_commit"],
            Self::SkippedByCursor => ["causes/resume_skips_same_position", "causes/position_saved_last"],
            Self::ReplayedStep => ["causes/batch_retry_mails_everyone", "causes/key_for_each_part"],
            Self::VolatileGuard => ["causes/guard_in_memory", "causes/stable_key"],
            Self::UnfencedRequest => ["causes/late_cleanup", "causes/cleanup_with_version"],
        }
    }
}
