program_sources += files('advice.c', 'command.c', 'contest.c', 'logfile.c', 'savings.c')
