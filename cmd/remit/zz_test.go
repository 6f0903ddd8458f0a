package main
import ("testing";"fmt";"time";"os";"strings")
func BenchmarkZZ(b *testing.B) {
 g := startLarge(b)
 for i := range 8 {
  done := make(chan bool); t0 := time.Now()
  go func(){ last:=0; for { select {case <-done: return; case <-time.After(50*time.Millisecond):}
    if h:=g.resident("VmHWM"); h>last+6 { last=h; fmt.Printf("[%.1fs %d a%d f%d] ", time.Since(t0).Seconds(), h, g.resident("RssAnon"), g.resident("RssFile")) } } }()
  if i%2==1 { time.Sleep(3*time.Second) }
  for range 3 { g.call(30000); time.Sleep(time.Second) }
  done<-true
  fmt.Println("\nround", i, g.resident("VmHWM"), g.resident("RssAnon"), g.resident("RssFile"))
  m,_ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", g.Process.Pid)); for _,l := range strings.Split(string(m),"\n") { if strings.Contains(l,"Huge")||strings.Contains(l,"Pmd") {fmt.Print(strings.Fields(l)[:2])} }; fmt.Println()
  g.kill(); g.serve()
 }
}
