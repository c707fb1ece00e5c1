library_sources += files(
  'access.c', 'connections.c', 'exchange.c', 'framing.c', 'handoff.c', 'listener.c', 'metrics.c',
  'reply.c', 'request.c', 'router.c', 'server.c', 'stream.c', 'tls.c', 'upload.c',
)
