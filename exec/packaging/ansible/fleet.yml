# Runs one command on every host of the inventory, and verifies the answers here. docs/fleet.md has the variables.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: An empty fleet is not a pass
      ansible.builtin.assert:
        that: groups['all'] | length > 0
        quiet: true

- name: Rerun on every host
  hosts: all
  gather_facts: false
  # A host that is down or in trouble stays in the play, so that the last tasks run even if all are.
  ignore_unreachable: true
  tasks:
    - name: Check the variables
      run_once: true
      ansible.builtin.assert:
        that:
          - fornax_dir is defined and fornax_binary is defined and fornax_checkout is defined
          - fornax_argv is defined and fornax_argv is not string and fornax_argv | length > 0
          - fornax_argv | reject('string') | list == []
        fail_msg: Set fornax_dir, fornax_binary, fornax_checkout, and fornax_argv as a list of quoted words.
        quiet: true

    - name: Choose a nonce for this request
      run_once: true
      ansible.builtin.set_fact:
        fleet_nonce: "{{ now(true, '%Y%m%dT%H%M%SZ') }}-{{ lookup('password', '/dev/null length=32 chars=hexdigits') }}"

    # Any reply from a host can carry facts, which outrank the inventory's variables but not these. So all that
    # bears on this machine is settled before a host is asked anything.
    - name: Settle what is read, written and run here
      ansible.builtin.set_fact:
        fleet:
          keys_dir: "{{ fornax_dir | realpath }}/keys"
          answers_dir: "{{ fornax_dir | realpath }}/answers/{{ fleet_nonce }}"
          binary: "{{ fornax_binary | realpath }}"
          config: "{{ fornax_config | realpath if fornax_config is defined else '' }}"
          enrol: "{{ fornax_enrol | default(true) | bool }}"
          install: "{{ fornax_install | default(true) | bool }}"
          install_as_root: "{{ fornax_install_as_root | default(true) | bool }}"
          program: "{{ fornax_install_path | default('/usr/local/bin/fornax-acquire-exec') }}"
          request: "{{ ['--cwd', fornax_checkout] + fornax_rerun_flags | default([]) + ['--'] + fornax_argv }}"
          verifier: "{{ fornax_verifier | default(fornax_binary) | realpath }}"
          demands: "{{ fornax_verify_flags | default([]) + ['--'] + fornax_argv }}"

    - name: Make room for the keys and the answers
      run_once: true
      delegate_to: localhost
      become: false
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        mode: "0755"
      loop: ["{{ fleet.keys_dir }}", "{{ fleet.answers_dir }}"]

    - name: Reach the host
      ansible.builtin.ping:
      register: fleet_reached
      ignore_errors: true

    - name: Ask the host
      when: fleet_reached.ping is defined
      block:
        - name: Install the binary
          when: fleet.install
          become: "{{ fleet.install_as_root }}"
          ansible.builtin.copy:
            src: "{{ fleet.binary }}"
            dest: "{{ fleet.program }}"
            mode: "0755"

        - name: Make the Fornax home
          when: fleet.config != ''
          ansible.builtin.file:
            path: ~/.fornax
            state: directory
            mode: "0700"

        - name: Install the config
          when: fleet.config != ''
          ansible.builtin.copy:
            src: "{{ fleet.config }}"
            dest: ~/.fornax/config.toml
            mode: "0600"
            backup: true

        - name: Read the host's key
          fornax_exec:
            argv: ["{{ fleet.program }}", key]
          register: fleet_key
          failed_when: fleet_key.exit_code != 0

        - name: Enrol the key, unless the host has one enrolled
          when: fleet.enrol
          delegate_to: localhost
          become: false
          ansible.builtin.copy:
            content: "{{ fleet_key.stdout }}"
            dest: "{{ fleet.keys_dir }}/{{ inventory_hostname }}.pem"
            mode: "0644"
            force: false

        - name: Rerun
          fornax_exec:
            argv: >-
              {{ [fleet.program, 'rerun', '--non-interactive', '--attest', '-', '--nonce', fleet_nonce]
                 + fleet.request }}
          register: fleet_rerun
          failed_when: fleet_rerun.stdout == ''
      rescue:
        - name: Go on without the host's answer
          ansible.builtin.debug:
            msg: "{{ inventory_hostname }} did not answer"

    # The file is empty if there was no answer. That puts even a host that was never enrolled in the table.
    - name: Collect the answer
      delegate_to: localhost
      become: false
      ansible.builtin.copy:
        content: "{{ fleet_rerun.stdout | default('') }}"
        dest: "{{ fleet.answers_dir }}/{{ inventory_hostname }}.att"
        mode: "0644"

    - name: Verify
      run_once: true
      delegate_to: localhost
      become: false
      fornax_exec:
        argv: >-
          {{ [fleet.verifier, 'verify', '--key', fleet.keys_dir, '--nonce', fleet_nonce]
             + [fleet.answers_dir ~ '/'] | product(ansible_play_hosts_all, ['.att']) | map('join') | list
             + fleet.demands }}
      register: fleet_verified

    - name: Every host passed
      run_once: true
      ansible.builtin.assert:
        that: fleet_verified.exit_code == 0
        success_msg: "{{ fleet_verified.stderr_lines }}"
        fail_msg: "{{ fleet_verified.stderr_lines }}"
