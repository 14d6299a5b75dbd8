// The parts of Cockpit's API and of the daemon's replies that the page uses.

interface Listenable {
  addEventListener(type: string, listener: () => void): void;
}

interface BusClient extends Listenable {
  call(path: string, iface: string, method: string, args: string[]): Promise<[string]>;
  subscribe(
    match: { interface: string; member: string },
    listener: (path: string, iface: string, signal: string, args: string[]) => void,
  ): unknown;
  proxy(iface: string, path: string): Listenable & { Current?: string; wait(): Promise<void> };
  close(): void;
}

declare const cockpit: Listenable & {
  hidden: boolean;
  location: { path: string[]; go(path: string[]): void };
  dbus(name: string | null, options: { bus: string; superuser?: string }): BusClient;
  script(script: string, options: { superuser?: string; err?: string }): Promise<string>;
  spawn(command: string[], options: { err?: string }): Promise<string>;
  user(): Promise<{ name: string }>;
};

interface AgentRow {
  name: string;
  uid: number;
  owner: string;
  project: string;
  state: 'stopped' | 'running' | 'frozen';
  last_used: string | null;
  expires_at: string | null;
  usage: { memory_bytes: number | null; cpu_seconds: number };
}

interface BriefStatus {
  settings: { share: string; limits: { disk: string }; network: { mode: string; allow: string[]; deny: string[] } };
}

interface AgentStatus extends AgentRow, BriefStatus {
  logins: { scope: string; service: string; processes: { pid: number; command: string }[] }[];
  ports: { inside: number; outside: number }[];
  connections: { host: string; port: number; count: number; bytes_sent: number; bytes_received: number }[];
  budgets: { scope: string; period: string; tokens: number; used: number }[];
  warnings: string[];
  flagged: string[];
}

interface UsageRow {
  name: string;
  disk_bytes: number;
  input_tokens: number;
  output_tokens: number;
  destroyed: boolean;
}

interface LogEvent {
  time: string;
  event: string;
  host: string;
  port?: number;
  verdict: 'allowed' | 'denied';
  reason?: string;
  rule?: string;
  count?: number;
}

interface Question {
  id: number;
  host: string;
  port: number;
  rule: string;
}
