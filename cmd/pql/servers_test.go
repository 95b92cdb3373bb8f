//go:build spark

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
)

// The servers come from the PATH, as make test-spark sets it. All listen on loopback only.

const loopback = "127.0.0.1"

func freePorts(t testing.TB, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		require.NoError(t, err)
		defer listener.Close() //nolint:errcheck // it only holds the port until all are chosen
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// serve starts a server, and returns what kills it along with its children.
func serve(t testing.TB, name string, args ...string) (kill func()) {
	folder := t.TempDir()
	log, err := os.Create(filepath.Join(folder, "log"))
	require.NoError(t, err)
	command := exec.Command(name, args...)
	command.Dir = folder
	command.Stdout = log
	command.Stderr = log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Env = append(os.Environ(), "SPARK_LOCAL_DIRS="+folder, "SPARK_WORKER_DIR="+folder)
	require.NoError(t, command.Start())
	require.NoError(t, log.Close())
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it may have ended
		_ = command.Wait()
	})
	t.Cleanup(func() {
		kill()
		if t.Failed() {
			said, _ := os.ReadFile(log.Name())
			t.Logf("%s %s said last:\n%s", name, args[0], said[max(0, len(said)-1500):])
		}
	})
	return kill
}

func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func await(t testing.TB, what string, done func() bool) {
	require.Eventually(t, done, 5*time.Minute, 50*time.Millisecond, "waiting for %s", what)
}

// startS3 starts SeaweedFS, with a bucket named data, and points the AWS settings at it alone.
func startS3(t testing.TB) (endpoint string) {
	folder, ports := t.TempDir(), freePorts(t, 8)
	endpoint = "http://" + net.JoinHostPort(loopback, ports[7])
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"ENDPOINT_URL": endpoint, "REGION": "us-east-1", "ACCESS_KEY_ID": "test-key", "SECRET_ACCESS_KEY": "test-secret",
		"EC2_METADATA_DISABLED": "true", "CONFIG_FILE": os.DevNull, "SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv("AWS_"+name, value) // SeaweedFS takes its one user from these too
	}
	args := []string{
		"server", "-dir=" + folder, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=40",
		"-volume.minFreeSpace=0", "-s3", "-s3.iam=false", "-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	for i, part := range []string{"master", "volume", "filer", "s3"} {
		args = append(args, fmt.Sprintf("-%s.port.grpc=%s", part, ports[2*i]), fmt.Sprintf("-%s.port=%s", part, ports[2*i+1]))
	}
	serve(t, "weed", args...)
	await(t, "SeaweedFS", func() bool {
		_, err := s3Client(endpoint).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("data")})
		return err == nil
	})
	await(t, "a volume", func() bool {
		_, err := s3Client(endpoint).PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("data"), Key: new("ready"), Body: strings.NewReader("ready")})
		return err == nil
	})
	return endpoint
}

func s3Client(endpoint string) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test-key", SecretAccessKey: "test-secret"}, nil
		}),
	})
}

// cluster is a Spark master and two workers of one core each.
type cluster struct {
	status         string // the address of the master's page
	master, memory string
	killWorker     func()
}

// startSpark starts a cluster with some more lines of defaults, and sets $SPARK to its master.
func startSpark(t testing.TB, executorMemory string, defaults ...string) *cluster {
	ports, settings := freePorts(t, 2), t.TempDir()
	master := "spark://" + net.JoinHostPort(loopback, ports[0])
	c := &cluster{status: "http://" + net.JoinHostPort(loopback, ports[1]) + "/json/", master: master, memory: executorMemory}
	require.NoError(t, os.WriteFile(filepath.Join(settings, "spark-defaults.conf"), []byte(`
spark.master.rest.enabled false
spark.ui.enabled false
spark.shuffle.readHostLocalDisk false
spark.shuffle.io.maxRetries 0
spark.executor.memory `+executorMemory+"\n"+strings.Join(defaults, "\n")), 0o666))
	for name, value := range map[string]string{
		"SPARK": master, "SPARK_LOCAL_IP": loopback, "SPARK_CONF_DIR": settings, "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
	} {
		t.Setenv(name, value)
	}
	serve(t, "spark-class", "org.apache.spark.deploy.master.Master", "--host", loopback, "--port", ports[0], "--webui-port", ports[1])
	c.addWorker(t)
	c.addWorker(t)
	c.awaitWorkers(t)
	return c
}

// addWorker starts the worker that killWorker ends.
func (c *cluster) addWorker(t testing.TB) {
	c.killWorker = serve(t, "spark-class", "org.apache.spark.deploy.worker.Worker", "--host", loopback, "--webui-port", "0", "--cores", "1", "--memory", c.memory, c.master)
}

func (c *cluster) awaitWorkers(t testing.TB) {
	await(t, "two workers", func() bool { return strings.Contains(get(c.status), `"aliveworkers" : 2`) })
}
