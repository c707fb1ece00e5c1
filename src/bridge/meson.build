library_sources += files(
  'bridge.c', 'broker.c', 'context.c', 'topic.c',
  'in/arrivals.c', 'in/courier.c', 'in/inbox.c', 'in/sources.c',
  'down/downlinks.c', 'down/networks.c', 'down/pace.c', 'down/template.c',
  'out/alerts.c', 'out/assignments.c', 'out/crew.c', 'out/estimates.c', 'out/receivers.c',
)
