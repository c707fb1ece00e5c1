library_sources += files(
  'amend.c', 'batch.c', 'changes.c', 'commit.c', 'estimate.c', 'fields.c', 'gateways.c', 'leases.c',
  'lifecycle.c', 'next.c', 'nodes.c', 'session.c', 'settings.c',
  'duty.c', 'plan.c', 'revisions/retention.c', 'revisions/revisions.c',
  'quantities/layout.c', 'quantities/names.c', 'quantities/settings.c', 'quantities/tally.c',
  'silence/bands.c', 'silence/habit.c', 'silence/policy.c',
  'tracking/checkpoint.c', 'tracking/feed.c', 'tracking/history.c', 'tracking/rebuild.c',
  'tracking/rewrite.c', 'tracking/hindsight.c', 'tracking/past_map.c',
  'ingest/duplicates.c', 'ingest/ingest.c', 'ingest/intake.c', 'ingest/rehearsal.c', 'ingest/rejects.c',
  'ingest/replacements.c', 'ingest/resent.c', 'ingest/vacancy.c',
  'ingest/reports.c', 'ingest/waiting.c',
  'watch/alerts.c', 'watch/contacts.c', 'watch/forecast.c', 'watch/problems.c', 'watch/rhythm.c',
  'watch/exceedance.c', 'watch/roll_call.c', 'watch/rules.c', 'watch/schedule.c', 'watch/watch.c',
)
