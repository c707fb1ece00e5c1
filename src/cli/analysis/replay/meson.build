program_sources += files('advice.c', 'command.c', 'contest.c', 'savings.c')
