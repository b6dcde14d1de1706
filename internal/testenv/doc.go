// Package testenv runs real servers, and the service itself, as child processes
// on free loopback ports. Tests, the lab and the benchmarks all use it.
//
// Commands call the Start functions, which return once the server answers, and
// then Stop. The context bounds the start only. An error that matches
// [ErrNotInstalled] says how to get the missing program.
//
// Tests call [Main] from TestMain, and then ask for what they need:
//
//	dsn := testenv.Database(t)      // an empty database on a shared MySQL
//	url := testenv.RedisURL(t)      // an empty database on a shared Redis
//	service := testenv.Serve(t, testenv.Settings(t)) // the service on both
//	redis := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{}) // one to break
//
// These skip the test when a server is not installed, or fail it under
// SECKILL_TEST_NO_SKIP=1. SECKILL_TEST_DB=mariadb puts MariaDB in MySQL's place,
// and SECKILL_TEST_DB=vitess a keyspace of two shards.
//
// [StartReplicatedMySQL] gives a primary and a replica to switch over, fail over
// or stall, and [StartSmallDisk] a disk to fill.
//
// Package faultnet, below this one, breaks the network between them.
package testenv
