<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- Options and results are JSON text. org.agentuser.Manager1(5) describes their keys. -->
<node name="/org/agentuser/Manager1">
  <interface name="org.agentuser.Manager1">
    <method name="Create">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Fork">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Modify">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Destroy">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="SetOwner">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Usage">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Reclaim">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Sync">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="List">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Status">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Stop">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Freeze">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Thaw">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Allow">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Deny">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Questions">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Answer">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Paste">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Login">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Logout">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="SetSecret">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="RemoveSecret">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="ListSecrets">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Log">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Check">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="Run">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="socket" type="h" direction="out"/>
    </method>
    <method name="OpenChanges">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="socket" type="h" direction="out"/>
    </method>
    <method name="Discard">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <signal name="Changed">
      <arg name="name" type="s"/>
    </signal>
    <signal name="Progress">
      <arg name="name" type="s"/>
      <arg name="stage" type="s"/>
      <arg name="done" type="t"/>
      <arg name="total" type="t"/>
    </signal>
  </interface>
</node>
