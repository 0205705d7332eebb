// Package crash tests whole Earshot processes through kills, rotations and outages.
//
//	EARSHOT_CRASH_KILLS=100  the long form of the crash test
//	EARSHOT_CRASH_SEED=2     another schedule of kills and rotations
//	EARSHOT_OUTAGE=10m       measures memory when idle and through an outage
package crash
