opreport-like-record(1)

# NAME

opreport-like-record - record a profile with whole stacks

# SYNOPSIS

*opreport-like record* [_OPTION_...] [--] _COMMAND_...

*opreport-like record* [_OPTION_...] *-p* _PID_ [_COMMAND_...]

*opreport-like record* [_OPTION_...] *-a* [_COMMAND_...]

# DESCRIPTION

Runs *perf-record*(1) with settings that give whole stacks, whatever the program was built
with, and writes _perf.data_ for *opreport-like*(1).

The options end at _COMMAND_. It keeps its standard streams and its environment, and its
threads and children are recorded too. With *-p* or *-a*, it only says how long to record.

If standard error is a terminal, it gets the perf command first and the overview last.
Otherwise it gets the number of samples, and any warning that some were lost or cut.

As under *time*(1), a Ctrl-C is left to _COMMAND_, and the recording lasts until that ends.
With *-p* or *-a* it stops the recording and keeps it, as SIGINT, SIGTERM and SIGHUP from
*kill*(1) always do. _COMMAND_ then gets the same signal, SIGTERM two seconds later, and
SIGKILL at a further Ctrl-C. After SIGKILL, a hidden directory stays beside the output until
the next run there.

If recording is refused, the error says why and what to do. No setting of the system is
changed.

# OPTIONS

*-o*, *--output*=_FILE_
	Writes _FILE_, which only you may read. An earlier one becomes _FILE.old_ once the
	new one is complete.

*-F*, *--freq*=_HZ_
	Samples a second. The default is from 99 to 1999, by the number of CPUs and the
	memory that may be locked. A higher one may get shorter copies of the stack.

*-e*, *--event*=_EVENTS_
	Samples these events of *perf-list*(1) in place of the CPU clock. May be repeated.

*--call-graph*=_HOW_
	*dwarf* copies the stack, up to 65528 bytes, and *dwarf,*_SIZE_ that many. *fp*
	follows frame pointers, *lbr* uses Intel's branch records, and *none* records no
	callers. The default is *dwarf*.

*-g*, *--callgraph*
	Asks for stacks, which are recorded anyway.

*--wall*
	Also records where threads wait, for *opreport-like --wall* and *--off-cpu*. It
	needs root, or _kernel.perf_event_paranoid_ at 1 or less.

*-p*, *--pid*=_PID_
	Records a running process until it ends. It is left running when you stop.

*-a*, *--all-cpus*
	Records the whole system, but for idle time. It needs root, or
	_kernel.perf_event_paranoid_ at 0 or less.

*-v*, *--version*, *--help*, *--usage*
	Print the version, or the options.

# EXIT STATUS

That of _COMMAND_; if a signal ended it, the same signal ends this program. 0 without a
command. 127 if it is not found, 126 if it cannot be run, and 1 if recording fails.

# EXAMPLES

```
opreport-like record ./app --size 100
opreport-like record --wall -o waits.data ./server
opreport-like record -p "$(pidof server)" sleep 10
sudo opreport-like record -a
```

# SEE ALSO

*opreport-like*(1), *opreport-like-links*(1) for operf, and _recording.md_ among the
installed documents
